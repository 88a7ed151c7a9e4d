#ifndef EROS_KG_OUT_FILE_H
#define EROS_KG_OUT_FILE_H

#include "lib/base/error.h"

/*
 * A result takes its place by a rename, and only when all the work is done. So this checks the
 * value of `option` beforehand, and creates its folder. It takes NULL.
 */
int out_file_prepare(const char *option, const char *path, struct error *error);

#endif
