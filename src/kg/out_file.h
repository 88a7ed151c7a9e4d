/*
 * A result takes its place by a rename, and only when all the work is done. A path that cannot take
 * one should be refused before the work starts.
 */
#ifndef EROS_KG_OUT_FILE_H
#define EROS_KG_OUT_FILE_H

#include "lib/base/error.h"

/* Checks the value of `option`, which may be NULL, and creates its folder. */
int out_file_prepare(const char *option, const char *path, struct error *error);

#endif
