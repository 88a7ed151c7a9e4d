/* Tells cheaply whether a file has only been appended to: its old start and end are still there. */
#ifndef EROS_STAGE_FILE_SAMPLE_H
#define EROS_STAGE_FILE_SAMPLE_H

#include <stdbool.h>
#include <stdint.h>

#include "lib/net/digest.h"

/* Digests both ends of the file's first `size` bytes. Gives "" if they cannot be read. */
void file_sample(char sample[DIGEST_SIZE], int fd, int64_t size);
bool file_sample_matches(int fd, int64_t size, const char *sample);

#endif
