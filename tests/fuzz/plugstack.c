/* Whatever plugstack.conf is read, `eros enable` lists our plugin once and `eros disable` undoes
 * it. */
#include <assert.h>
#include <string.h>

#include "cli/admin/plugstack.h"
#include "lib/base/cleanup.h"
#include "lib/base/text.h"
#include "tests/fuzz/fuzz.h"

static int count_ours(const struct plugstack *stack)
{
    int count = 0;
    for (struct plugstack_entry entry = {0}; plugstack_next(stack, &entry);)
        count++;
    return count;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* It would open the files of the machine that runs the test. */
    if (memmem(data, size, "include", strlen("include")))
        return 0;
    struct error error;
    struct conf_setting named = {.key = "PlugStackConfig", .value = (char *)fuzz_file(data, size)};
    struct conf_files slurm = {.files = {{.path = "slurm.conf"}}, .settings = &named, .count = 1};
    AUTO(plugstack_release) struct plugstack stack = {0};
    if (plugstack_read(&stack, &slurm, &error) < 0)
        return 0;
    bool had_ours = count_ours(&stack) > 0;
    assert(plugstack_add(&stack, "/lib/" SPANK_PLUGIN_FILE, &error) == 0);
    assert(count_ours(&stack) == 1);
    plugstack_remove(&stack);
    assert(count_ours(&stack) == 0);
    assert(had_ours || strcmp(stack.files->text, stack.files->original) == 0);
    return 0;
}
