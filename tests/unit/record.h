/* Jobs' records and their files, for tests that run in a folder. */
#ifndef EROS_TESTS_UNIT_RECORD_H
#define EROS_TESTS_UNIT_RECORD_H

#include "tests/unit/folder.h"

#include "lib/base/clock.h"
#include "lib/base/json.h"

#define DIGEST_OF_ABC "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"
#define IN_HOME "'submit_dir':'@/home',"
#define IMPLICIT "'implicit_outputs':true,'outputs':['.']"

/* In the test's folder. */
static inline void run(const char *script)
{
    assert_int_equal(system(script), 0); /* NOLINT(cert-env33-c) */
}

/* `keys` is JSON, in which @ stands for the test's folder. */
static inline json_object *record_of(const char *keys)
{
    char text[1024] = "{";
    for (; *keys; keys++)
        TEXT_APPEND(text, "%s", *keys == '@' ? folder : (char[]){*keys, '\0'});
    TEXT_APPEND(text, "}");
    json_object *record = json_tokener_parse(text);
    assert_non_null(record);
    return record;
}

/* A time of the files' own clock, after all that was written so far and before what follows. */
static inline struct timespec next_tick(void)
{
    struct stat status;
    clock_sleep(0.02);
    run("touch stamp");
    assert_int_equal(stat("stamp", &status), 0);
    clock_sleep(0.02);
    return status.st_ctim;
}

#endif
