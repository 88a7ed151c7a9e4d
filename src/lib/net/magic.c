#include "lib/net/magic.h"

#include <string.h>
#include <sys/socket.h>

#include "lib/base/cleanup.h"

#define REPETITIONS 16

int magic_packet_send(const unsigned char mac[ETH_ALEN], const struct sockaddr_in *address,
                      struct error *error)
{
    unsigned char packet[1 + REPETITIONS][ETH_ALEN];
    memset(packet[0], 0xff, ETH_ALEN);
    for (int i = 1; i <= REPETITIONS; i++)
        memcpy(packet[i], mac, ETH_ALEN);
    AUTO_CLOSE int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_BROADCAST, &(int){1}, sizeof(int)) < 0 ||
        sendto(fd, packet, sizeof packet, 0, (const struct sockaddr *)address, sizeof *address) < 0)
        return fail_errno(error, "cannot send a magic packet");
    return 0;
}
