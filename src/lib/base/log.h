/* One line on standard error, behind the program's name. */
#ifndef EROS_BASE_LOG_H
#define EROS_BASE_LOG_H

#include "lib/base/error.h"

/* Control characters are replaced, so that users' text cannot forge a line. */
void log_line(const char *format, ...) PRINTF_LIKE(1);

/* For loops that retry: logs an error only if it differs from `last`, which it then updates. */
void log_changed(struct error *last, const struct error *error);

#endif
