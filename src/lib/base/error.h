/*
 * How every part of this project fails. A function that can fail takes a struct error last, fills
 * it, and returns -1 or NULL. The text is a sentence for the user that names the cause, and each
 * caller may put its own context in front. The code is for callers that must tell failures apart,
 * and it survives a trip over HTTP as far as lib/net/server.h says.
 *
 * A failure is always an early return, and no function has a label for cleaning up: cleanup.h
 * releases what a scope holds. This folder is linked into the plugins, so nothing in it exits or
 * aborts.
 */
#ifndef EROS_BASE_ERROR_H
#define EROS_BASE_ERROR_H

#define PRINTF_LIKE(format_at) __attribute__((format(printf, (format_at), (format_at) + 1)))

struct error {
    int code; /* an errno value, or 0 when the text says it all */
    char text[1024];
};

void error_set(struct error *error, int code, const char *format, ...) PRINTF_LIKE(3);
void error_set_errno(struct error *error, const char *format, ...) PRINTF_LIKE(2);
void error_prefix(struct error *error, const char *format, ...) PRINTF_LIKE(2);

static inline int failure(void)
{
    return -1;
}

/* Each is worth -1, so that a caller can write `return fail(error, ...)`. */
#define fail(error, ...) (error_set(error, 0, __VA_ARGS__), failure())
#define fail_code(error, code, ...) (error_set(error, code, __VA_ARGS__), failure())
/* Appends ": " and the text of errno. */
#define fail_errno(error, ...) (error_set_errno(error, __VA_ARGS__), failure())
/* Puts context and ": " before an error that is already set. */
#define fail_in(error, ...) (error_prefix(error, __VA_ARGS__), failure())
#define fail_memory(error) fail(error, "out of memory")

#endif
