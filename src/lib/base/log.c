#include "lib/base/log.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "lib/base/text.h"

void log_line(const char *format, ...)
{
    char line[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    fprintf(stderr, "%s: %s\n", program_invocation_short_name, text_printable(line));
}

void log_changed(struct error *last, const struct error *error)
{
    if (strcmp(last->text, error->text) != 0)
        log_line("%s", error->text);
    *last = *error;
}
