/* Progress on standard error: one line rewritten on a terminal, and ever fewer lines in a log. */
#ifndef EROS_KG_PROGRESS_H
#define EROS_KG_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

#include "lib/base/error.h"

struct progress {
    int64_t first, total;
    double started, due;
    bool terminal;
};

/* `done` is more than 0 when a run resumes. */
struct progress progress_start(int64_t done, int64_t total);

/* Ask this first, since fetching a loss to show waits for the device. */
bool progress_due(const struct progress *progress);

/* Prints the text, then the share done and the time left; or, once all is done, the time taken. */
void progress_report(struct progress *progress, int64_t done, const char *format, ...)
    PRINTF_LIKE(3);

#endif
