#include "cli/job_script.h"

#include <string.h>

#include "cli/ask.h"
#include "lib/base/file.h"
#include "lib/base/log.h"
#include "lib/base/text.h"
#include "lib/job/envelope.h"
#include "lib/job/project.h"
#include "lib/job/resolve_paths.h"

#define SCRIPT_MAX (4U << 20) /* Slurm's default max_script_size */

void job_script_release(struct job_script *job_script)
{
    directives_release(&job_script->directives);
    json_object_put(job_script->record);
    submission_release(&job_script->submission);
    snapshot_release(&job_script->snapshot);
}

static int check_script(const char *path, const char *text, size_t size, struct error *error)
{
    if (strlen(text) < size)
        return fail(error, "%s has NUL bytes, as UTF-16 does; save it as UTF-8", path);
    bool marked = text_after_mark(text) != text;
    if (marked || strstr(text, "\r\n"))
        log_line("%s: sbatch will refuse it for its %s; run dos2unix on it", path,
                 marked ? "byte-order mark" : "Windows line ends");
    else if (!text_after(text, "#!"))
        log_line("%s: sbatch will refuse it unless line 1 names an interpreter, as in #!/bin/bash",
                 path);
    return 0;
}

/* Reads the directives and their paths as the plugins would, if sbatch ran in this folder. */
static int read_directives(struct job_script *job_script, const char *script, struct error *error)
{
    char here[PATH_MAX];
    if (!getcwd(here, sizeof here))
        return fail_errno(error, "cannot find the current folder");
    const char *named = job_script->submission.chdir ? job_script->submission.chdir : here;
    char submit_dir[PATH_MAX];
    if (!TEXT_PUT(submit_dir, "%s/%s", *named == '/' ? "" : here, named))
        return fail(error, "the submit directory is longer than %d characters", PATH_MAX - 1);
    AUTO(project_release) struct project project = {0};
    if (project_find(&project, submit_dir, here, error) < 0)
        return -1;
    if (*project.warning)
        log_line("%s", project.warning);

    char home[PATH_MAX];
    struct job_folders folders = {.submit_dir = submit_dir,
                                  .project = project.text ? project.folder : NULL,
                                  .home = project_home(home)};
    job_script->record = json_object_new_object();
    if (directives_parse_over(&job_script->directives, script, folders.project, project.text,
                              error) < 0)
        return -1;
    return resolve_paths(job_script->record, &job_script->directives, &folders, error);
}

static int read_job(struct job_script *job_script, const char *path, struct error *error)
{
    size_t size = 0;
    AUTO_FREE char *text = path ? file_read(path, SCRIPT_MAX, &size, error) : NULL;
    if (path && (!text || check_script(path, text, size, error) < 0))
        return -1;
    const char *script = path ? envelope_script(text_after_mark(text)) : "";
    if (sbatch_lines_parse(&job_script->submission, script, error) < 0 ||
        read_directives(job_script, script, error) < 0)
        return path ? fail_in(error, "%s", path) : -1;
    if (*job_script->directives.warning)
        log_line("%s%s%s", path ? path : "", path ? ": " : "", job_script->directives.warning);
    struct variants *variants = job_script->directives.variants;
    if (!variants && !path)
        return fail(error, "no .eros applies here; name a script, or run 'eros init'");
    if (!variants)
        return fail(error,
                    "%s has no #EROS line and no .eros applies here, so Slurm would run it "
                    "as it is; 'eros init' writes one",
                    path);
    if (path && variants_check_requeue(variants, !job_script->submission.no_requeue, error) < 0)
        return fail_in(error, "%s", path);
    variants_resolve(variants, &job_script->submission.base);
    return variants_narrow(variants, getenv("EROS_VARIANTS"), error);
}

static int read_snapshot(struct job_script *job_script, struct error *error)
{
    AUTO_JSON json_object *reply = ask_erosd("/v1/snapshot", NULL, error);
    if (!reply || snapshot_open(&job_script->snapshot, json_child(reply, "snapshot"), error) < 0)
        return -1;
    if (job_script->directives.variants)
        variants_spread(job_script->directives.variants, &job_script->snapshot);
    return 0;
}

int job_script_read_job(struct job_script *job_script, const char *path, struct error *error)
{
    return read_job(job_script, path, error) < 0 ? -1 : read_snapshot(job_script, error);
}

int job_script_read(struct job_script *job_script, const char *path, struct error *error)
{
    return path ? job_script_read_job(job_script, path, error) : read_snapshot(job_script, error);
}

struct placement job_script_placement(const struct job_script *job_script)
{
    const struct submission *submission = &job_script->submission;
    return (struct placement){.partitions = submission->partitions,
                              .required_nodes = submission->required_nodes,
                              .excluded_nodes = submission->excluded_nodes};
}
