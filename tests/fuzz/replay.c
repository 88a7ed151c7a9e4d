/* Stands in for libFuzzer in `make check`: gives the target its seeds, whole and cut short. */
#include <errno.h>
#include <glob.h>

#include "lib/base/cleanup.h"
#include "lib/base/file.h"
#include "lib/base/log.h"
#include "lib/base/text.h"
#include "tests/fuzz/fuzz.h"

#define CUTS 16

int main(void)
{
    AUTO_FREE char *pattern = text_format(FUZZ_SEEDS "/%s/*", program_invocation_short_name);
    AUTO(globfree) glob_t seeds = {0};
    if (glob(pattern, 0, NULL, &seeds) != 0) {
        log_line("no seed matches %s", pattern);
        return EXIT_FAILURE;
    }
    for (size_t i = 0; i < seeds.gl_pathc; i++) {
        struct error error;
        size_t size;
        AUTO_FREE char *seed = file_read(seeds.gl_pathv[i], 1 << 20, &size, &error);
        log_line("%s", seed ? seeds.gl_pathv[i] : error.text);
        if (!seed)
            return EXIT_FAILURE;
        for (size_t cut = 0; cut <= CUTS; cut++)
            LLVMFuzzerTestOneInput((const uint8_t *)seed, size * cut / CUTS);
    }
    return EXIT_SUCCESS;
}
