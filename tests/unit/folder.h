/* Runs a test in a new folder, which has a store of blobs and a home that anyone may write to. */
#ifndef EROS_TESTS_UNIT_FOLDER_H
#define EROS_TESTS_UNIT_FOLDER_H

#include "tests/unit/check.h"

#include <sys/stat.h>

#include "lib/base/file.h"
#include "lib/stage/identity.h"

#define STORE "store"
#define IN_FOLDER(test) cmocka_unit_test_setup_teardown(test, enter_folder, remove_folder)

static struct error error;
static char folder[PATH_MAX];
static const struct identity user __attribute__((unused)) = {.uid = 61234, .gid = 61234};

static inline int enter_folder(void **state __attribute__((unused)))
{
    TEXT_PUT(folder, "/tmp/eros-stage-XXXXXX");
    umask(0);
    return !mkdtemp(folder) || chmod(folder, 0755) || chdir(folder) || mkdir(STORE, 0700) ||
           mkdir("home", 0777);
}

static inline int remove_folder(void **state __attribute__((unused)))
{
    return folder_remove(folder, &error);
}

static inline void need_root(void)
{
    if (geteuid() != 0) {
        print_message("acting as another user needs root\n");
        skip();
    }
}

static inline void write_file(const char *path, const char *text, mode_t mode)
{
    assert_int_equal(file_replace(path, text, strlen(text), mode, &error), 0);
}

static inline void assert_file(const char *path, const char *expected)
{
    AUTO_FREE char *text = file_read(path, 100, NULL, &error);
    assert_string_equal(text ? text : error.text, expected);
}

#endif
