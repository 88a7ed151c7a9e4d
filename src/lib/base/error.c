#include "lib/base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void describe(struct error *error, const char *cause, const char *format, va_list arguments)
{
    vsnprintf(error->text, sizeof error->text, format, arguments);
    size_t used = strlen(error->text);
    if (cause)
        snprintf(error->text + used, sizeof error->text - used, ": %s", cause);
}

void error_set(struct error *error, int code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    describe(error, NULL, format, arguments);
    va_end(arguments);
    error->code = code;
}

void error_set_errno(struct error *error, const char *format, ...)
{
    char buffer[128];
    error->code = errno;
    va_list arguments;
    va_start(arguments, format);
    describe(error, strerror_r(error->code, buffer, sizeof buffer), format, arguments);
    va_end(arguments);
}

void error_prefix(struct error *error, const char *format, ...)
{
    struct error cause = *error;
    va_list arguments;
    va_start(arguments, format);
    describe(error, cause.text, format, arguments);
    va_end(arguments);
}
