#include "lib/base/program.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "config.h"
#include "lib/base/log.h"
#include "lib/base/text.h"

int program_explain(const char *argument, const char *usage)
{
    if (text_equal(argument, "--help") || text_equal(argument, "-h")) {
        fputs(usage, stdout);
    } else if (text_equal(argument, "--version")) {
        printf("%s (" PACKAGE_NAME ") " PACKAGE_VERSION "\n", program_invocation_short_name);
    } else {
        if (argument)
            log_line("unexpected argument '%s'", argument);
        fputs(usage, stderr);
        return EXIT_USAGE;
    }
    return EXIT_SUCCESS;
}
