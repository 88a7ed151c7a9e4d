/*
 * A small ComplEx model with its chances fitted. One of its files is replaced for the moment, or
 * under the name "request" the user's options and files are given. The model then has to answer a
 * discovery, or refuse it with a reason.
 */
#ifndef EROS_TESTS_FUZZ_TRAINED_MODEL_H
#define EROS_TESTS_FUZZ_TRAINED_MODEL_H

#include <stddef.h>

/* Does nothing for a name that discovery does not read. `content` has a NUL after it. */
void trained_model_try(const char *name, const char *content, size_t size);

#endif
