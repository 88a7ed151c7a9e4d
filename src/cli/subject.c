#include "cli/subject.h"

#include <string.h>

#include "cli/ask.h"
#include "lib/base/file.h"
#include "lib/base/log.h"
#include "lib/base/text.h"
#include "lib/job/envelope.h"
#include "lib/job/resolve_paths.h"

#define SCRIPT_MAX (4U << 20) /* Slurm's default max_script_size */

void subject_release(struct subject *subject)
{
    directives_release(&subject->directives);
    json_object_put(subject->record);
    submission_release(&subject->submission);
    snapshot_release(&subject->snapshot);
}

static int read_script(struct subject *subject, const char *path, struct error *error)
{
    size_t size;
    AUTO_FREE char *text = file_read(path, SCRIPT_MAX, &size, error);
    if (!text)
        return -1;
    if (strlen(text) < size)
        return fail(error, "%s has NUL bytes, as UTF-16 does; save it as UTF-8", path);
    bool marked = text_after_mark(text) != text;
    const char *script = envelope_script(text_after_mark(text));
    if (marked || strstr(text, "\r\n"))
        log_line("%s: sbatch will refuse it for its %s; run dos2unix on it", path,
                 marked ? "byte-order mark" : "Windows line ends");
    else if (!text_after(text, "#!"))
        log_line("%s: sbatch will refuse it unless line 1 names an interpreter, as in #!/bin/bash",
                 path);
    if (directives_parse(&subject->directives, script, error) < 0 ||
        sbatch_lines_parse(&subject->submission, script, error) < 0)
        return fail_in(error, "%s", path);
    if (*subject->directives.warning)
        log_line("%s: %s", path, subject->directives.warning);
    struct variants *variants = subject->directives.variants;
    if (!variants)
        return fail(error, "%s has no #EROS line, so Slurm would run it as it is", path);
    AUTO_FREE char *here = getcwd(NULL, 0);
    struct job_folders folders = {.submit_dir = here, .home = getenv("HOME")};
    subject->record = json_object_new_object();
    if (resolve_paths(subject->record, &subject->directives, &folders, error) < 0 ||
        variants_check_requeue(variants, !subject->submission.no_requeue, error) < 0)
        return fail_in(error, "%s", path);
    variants_resolve(variants, &subject->submission.base);
    return variants_narrow(variants, getenv("EROS_VARIANTS"), error);
}

int subject_read(struct subject *subject, const char *path, struct error *error)
{
    if (path && read_script(subject, path, error) < 0)
        return -1;
    AUTO_JSON json_object *reply = ask_erosd("/v1/snapshot", NULL, error);
    return reply ? snapshot_open(&subject->snapshot, json_child(reply, "snapshot"), error) : -1;
}

struct placement subject_placement(const struct subject *subject)
{
    const struct submission *submission = &subject->submission;
    return (struct placement){.partitions = submission->partitions,
                              .required_nodes = submission->required_nodes,
                              .excluded_nodes = submission->excluded_nodes};
}
