/* What every main() starts with. */
#ifndef EROS_BASE_PROGRAM_H
#define EROS_BASE_PROGRAM_H

#include "lib/base/error.h"

#define EXIT_USAGE 2

/* Answers --help or --version, or says that the argument is unknown. Returns the exit code. */
int program_explain(const char *argument, const char *usage);

#endif
