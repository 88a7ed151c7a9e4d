#include "base/program.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "base/text.h"
#include "config.h"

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

int daemon_prepare(struct error *error)
{
    if (geteuid() != 0)
        return fail(error, "must run as root, to move each job's files as that job's user");
    umask(0); /* every file is created with the mode that it should have */
    signal(SIGPIPE, SIG_IGN);
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    return 0;
}
