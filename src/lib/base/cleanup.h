/* Releases a local variable when its scope ends. */
#ifndef EROS_BASE_CLEANUP_H
#define EROS_BASE_CLEANUP_H

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define AUTO(release) __attribute__((cleanup(release)))
#define AUTO_FREE AUTO(release_memory)
#define AUTO_CLOSE AUTO(release_descriptor)
#define AUTO_FCLOSE AUTO(release_stream)

#define UNUSED __attribute__((unused))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

static inline void release_memory(void *variable)
{
    free(*(void **)variable);
}

static inline void release_descriptor(const int *fd)
{
    if (*fd >= 0)
        close(*fd);
}

static inline void release_stream(FILE **stream)
{
    if (*stream)
        fclose(*stream);
}

#endif
