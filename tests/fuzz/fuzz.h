/* A target is tests/fuzz/NAME.c, with example inputs in seeds/NAME. It aborts on a fault. */
#ifndef EROS_TESTS_FUZZ_H
#define EROS_TESTS_FUZZ_H

#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The path of a file that holds the input, until the next call. */
const char *fuzz_file(const uint8_t *data, size_t size);
/* The input with a NUL after it, for the caller to free. */
char *fuzz_text(const uint8_t *data, size_t size);
/* A folder under TMPDIR, always the same, which is removed at exit. */
const char *fuzz_folder(void);
/* Writes a file in that folder, with the folders above it. Its path lasts until the next call. */
const char *fuzz_write(const char *name, const void *data, size_t size);

#endif
