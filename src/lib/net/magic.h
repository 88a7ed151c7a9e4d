/* Wake-on-LAN's magic packet: six bytes of ones, and then the card's address sixteen times. */
#ifndef EROS_NET_MAGIC_H
#define EROS_NET_MAGIC_H

#include <net/ethernet.h>
#include <netinet/in.h>

#include "lib/base/error.h"

/* Sends one Wake-on-LAN packet. The address may be a broadcast. */
int magic_packet_send(const unsigned char mac[ETH_ALEN], const struct sockaddr_in *address,
                      struct error *error);

#endif
