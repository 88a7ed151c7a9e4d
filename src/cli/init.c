/* eros init: a first .eros, from what the current folder holds. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/ask.h"
#include "cli/commands.h"
#include "lib/base/cleanup.h"
#include "lib/base/file.h"
#include "lib/base/options.h"
#include "lib/base/path.h"
#include "lib/base/text.h"
#include "lib/job/job_paths.h"
#include "lib/job/project.h"

#define TEXT_SIZE ((size_t)4 * PATH_MAX)

static const struct usage usage = {
    .about = "Writes a first .eros in the current folder, so that whatever is submitted there\n"
             "takes the folder along. It never replaces one.\n",
};

/* A name matches at any depth, so none here may be that of a Python package, as wandb is. */
static const char *const clutter[] = {
    ".git", ".hg",         ".svn",          ".idea",       ".vscode",
    ".tox", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".ipynb_checkpoints",
    NULL};
/* The first of each stands as the example where none is there. */
static const char *const results[] = {"results", "outputs", "output", "out", NULL};
static const char *const saves[] = {"checkpoints", "checkpoint", "ckpt", "ckpts", NULL};
static const char *const curves[] = {"runs", "tensorboard", "tb_logs", "wandb", "mlruns", NULL};

/* Each with a space before it. */
static const char *those_present(char list[256], const char *const *names)
{
    struct stat status;
    for (*list = '\0'; *names; names++)
        if (lstat(*names, &status) == 0)
            text_append(list, 256, " %s", *names);
    return list;
}

static void suggest(char text[TEXT_SIZE], const char *purpose, const char *keyword,
                    const char *const *names)
{
    char list[256];
    if (!*those_present(list, names))
        TEXT_PUT(list, " %s", names[0]);
    text_append(text, TEXT_SIZE, "\n# %s\n#%s%s\n", purpose, keyword, list);
}

/* The Python environment that is active, if it would stay behind. */
static const char *environment_outside(char real[PATH_MAX], const char *here)
{
    const char *named = getenv("VIRTUAL_ENV") ? getenv("VIRTUAL_ENV") : getenv("CONDA_PREFIX");
    bool can_be_named =
        named && realpath(named, real) && !path_is_of_system(real) && !strpbrk(real, "'\r\n$*");
    return can_be_named && !path_below(real, here) ? real : NULL;
}

static void compose(char text[TEXT_SIZE], const char *here)
{
    text_put(
        text, TEXT_SIZE,
        "# For every job that is submitted in or below this folder. Check it with 'eros plan'.\n"
        "input .\n");
    char list[256];
    if (*those_present(list, clutter))
        text_append(text, TEXT_SIZE, "exclude%s\n", list);

    text_append(text, TEXT_SIZE,
                "\n# What else the jobs read. The nodes see nothing more of your home.\n"
                "#input ~/datasets/mine\n");
    char environment[PATH_MAX];
    if (environment_outside(environment, here))
        text_append(text, TEXT_SIZE, "#input '%s'\n", environment);
    suggest(text, "Without an output line, all that a job makes or changes comes home.", "output",
            results);
    suggest(text, "Where a job saves, so that it goes on from there after an interruption.",
            "checkpoint", saves);
    suggest(text, "What comes home while a job runs.", "live", curves);
    text_append(text, TEXT_SIZE,
                "\n# The forms that a job may take, the best first.\n"
                "#variant pair   --nodes=2 --gpus-per-node=1\n"
                "#variant single --nodes=1 --gpus-per-node=1\n");
}

static int write_first(struct error *error)
{
    char here[PATH_MAX];
    char home[PATH_MAX];
    if (!getcwd(here, sizeof here))
        return fail_errno(error, "cannot find the current folder");
    if (project_home(home) && path_below(home, here))
        return fail(error, "every job would take all of your home along, your keys included; "
                           "run this in a project's folder");
    char text[TEXT_SIZE];
    compose(text, here);
    AUTO_CLOSE int fd = open(PROJECT_FILE, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    if (fd < 0 && errno == EEXIST)
        return fail(error, "there is already a " PROJECT_FILE " here; edit it, and check it with "
                           "'eros plan'");
    if (fd < 0)
        return fail_errno(error, "cannot create " PROJECT_FILE);
    if (file_write_all(fd, text, strlen(text)) == 0 && fsync(fd) == 0)
        return 0;
    error_set_errno(error, "cannot write " PROJECT_FILE);
    unlink(PROJECT_FILE);
    return -1;
}

int command_init(int argc, char **argv)
{
    struct error error;
    if (options_parse(argc, argv, NULL, &usage, &error) < 0)
        return complain(&error);
    if (write_first(&error) < 0)
        return complain(&error);
    puts("Wrote " PROJECT_FILE ". Jobs that are submitted here now take this folder along.\n"
         "'eros plan' shows what would travel.");
    return EXIT_SUCCESS;
}
