/* Whatever slurm.conf is read, `eros enable` keeps it readable and `eros disable` restores it. */
#include <assert.h>
#include <ctype.h>
#include <string.h>

#include "cli/admin/merge.h"
#include "lib/base/cleanup.h"
#include "lib/base/text.h"
#include "tests/fuzz/fuzz.h"

/* Escapes and continuations may stand between a word's letters. */
static bool spells(const uint8_t *data, size_t size, const char *word)
{
    AUTO_FREE char *letters = fuzz_text(data, size);
    size_t count = 0;
    for (size_t i = 0; i < size; i++)
        if (isalpha(data[i]))
            letters[count++] = (char)data[i];
    letters[count] = '\0';
    return strcasestr(letters, word) != NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* It would open the files of the machine that runs the test. */
    if (spells(data, size, "include"))
        return 0;
    struct error error;
    AUTO_FCLOSE FILE *notes = fopen("/dev/null", "we");
    AUTO(conf_release) struct conf_files conf = {0};
    if (conf_read(&conf, fuzz_file(data, size), &error) < 0)
        return 0;
    /* What is ours already is taken out too, whoever wrote it. */
    if (spells(data, size, "eros")) {
        conf_unmerge(&conf, notes, &error);
        return 0;
    }
    if (conf_merge(&conf, FUZZ_EXAMPLES, POWER_SAVE_REPLACE, notes, &error) < 0) {
        assert(strstr(error.text, "needs select/cons_tres") || strstr(error.text, "stray quote"));
        return 0;
    }
    assert(text_list_has(conf_value(&conf, "JobSubmitPlugins"), "eros"));
    assert(conf_power_program(&conf, true) && !conf_power_program(&conf, false));
    AUTO(conf_release) struct conf_files before = {0};
    int status = conf_unmerge(&conf, notes, &error) | conf_read(&before, conf.files->path, &error);
    assert(status == 0 && conf.count == before.count);
    for (size_t i = 0; i < conf.count; i++)
        assert(text_equal(conf.settings[i].key, before.settings[i].key) &&
               text_equal(conf.settings[i].value, before.settings[i].value));
    return 0;
}
