/* cmocka, with what it must be included after, and checks of errors. */
#ifndef EROS_TESTS_UNIT_CHECK_H
#define EROS_TESTS_UNIT_CHECK_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>
#undef fail

#include "lib/base/text.h"

#define TEST(name) static void name(void **state __attribute__((unused)))

/* On a mismatch cmocka prints both texts. */
#define assert_contains(text, part) assert_string_equal(strstr(text, part) ? (part) : (text), part)

#define assert_fails(status, error, part)                                                          \
    do {                                                                                           \
        assert_int_equal(status, -1);                                                              \
        assert_contains((error).text, part);                                                       \
    } while (0)

#endif
