/*
 * What spank/eros reads inside slurmstepd, to tell PyTorch's processes where to meet. The input is
 * a task's environment and, after a form feed, its command, with one entry or word to a line.
 */
#include <assert.h>
#include <string.h>

#include "lib/base/cleanup.h"
#include "lib/base/text.h"
#include "lib/job/meeting.h"
#include "tests/fuzz/fuzz.h"

#define LINES_MAX 64

/* A variable that the user has set is not ours to change. */
static void check_change(void *environment, const char *name, const char *value)
{
    assert(!value || *value || text_equal(name, MEETING_OURS));
    bool is_set = false;
    bool has_ours = false;
    for (char **entry = environment; *entry; entry++) {
        is_set |= text_after(text_after(*entry, name), "=") != NULL;
        has_ours |= text_after(*entry, MEETING_OURS "=") != NULL;
    }
    assert(!is_set || has_ours);
    if (value && text_equal(name, "PET_MASTER_PORT"))
        assert(strtol(value, NULL, 10) > 1024 && strtol(value, NULL, 10) < 32768);
}

static void split_lines(char *lines[LINES_MAX], char *text)
{
    for (int i = 0; i < LINES_MAX - 1; i++)
        lines[i] = strsep(&text, "\n");
    lines[LINES_MAX - 1] = NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FREE char *text = fuzz_text(data, size);
    char *rest = text;
    char *environment[LINES_MAX];
    char *command[LINES_MAX];
    split_lines(environment, strsep(&rest, "\f"));
    split_lines(command, rest);
    meeting_prepare_script(environment, check_change, environment);
    meeting_prepare_task(environment, command, check_change, environment);
    return 0;
}
