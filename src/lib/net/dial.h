/*
 * A host may have several addresses, of which any may be cut. Trying them side by side finds one
 * that works without waiting for another's time-out.
 */
#ifndef EROS_NET_DIAL_H
#define EROS_NET_DIAL_H

#include "lib/net/address.h"

#define DIAL_ADDRESSES_MAX 4

/*
 * Opens a Multipath TCP connection to a host by whichever of its addresses answers first. Each has
 * a short start on the next. Gives up after 2.5 s. The socket does not block.
 */
int dial(const union address *addresses, int count, struct error *error);

#endif
