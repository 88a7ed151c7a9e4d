/*
 * Host memory for arrays whose size comes from the data, so that running out of it is an error with
 * a message.
 */
#ifndef EROS_KG_MEMORY_H
#define EROS_KG_MEMORY_H

#include "lib/base/cleanup.h"
#include "lib/base/error.h"

/* Zeroed host memory for the caller to free, even if `count` is 0; or NULL with an error. */
void *memory_new(size_t count, size_t size, struct error *error);
#define NEW(type, count, error) ((type *)memory_new(count, sizeof(type), error))

/* Makes room in `*array` for item `index`, for a caller that adds items one by one from 0. */
int memory_make_room(void *array, size_t index, size_t size, struct error *error);

/*
 * Linux grants more than it has, and kills the process that then uses it. This refuses `bytes` that
 * are not free, and names the `options` that would lower them.
 */
int memory_check_room(size_t bytes, const char *options, struct error *error);

#endif
