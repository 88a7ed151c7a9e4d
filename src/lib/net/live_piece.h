/*
 * A piece of a live file, on its way home in one request: a line of JSON, and then its bytes.
 *
 *   "path"    below the job's root
 *   "node"    the sender
 *   "mode"    the file's
 *   "offset"  where the bytes go. At 0 they replace the file
 *
 * The reply has "is_lost" if the file at home does not end at that offset, and must be sent anew.
 */
#ifndef EROS_NET_LIVE_PIECE_H
#define EROS_NET_LIVE_PIECE_H

#define LIVE_ROUTE "/v1/attempts/%s/live"
#define LIVE_PIECE_BYTES (2 << 20)

#endif
