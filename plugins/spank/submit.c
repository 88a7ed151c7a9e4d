#include "plugins/spank/submit.h"

#include <sys/stat.h>

#include "lib/base/cleanup.h"
#include "lib/base/file.h"
#include "lib/base/path.h"
#include "lib/base/text.h"
#include "lib/job/handover.h"
#include "lib/job/project.h"
#include "lib/slurm/abi.h"
#include "plugins/spank/sharing.h"

static void hand_over(spank_t spank, const char *name, const char *value)
{
    if (value && spank_job_control_setenv(spank, name, value, true) != ESPANK_SUCCESS)
        slurm_error("eros: cannot hand %s to slurmctld", name);
}

static void hand_over_project(spank_t spank, const char *submit_dir, const char *current_dir)
{
    struct error error;
    AUTO(project_release) struct project project = {0};
    if (project_find(&project, submit_dir, current_dir, &error) < 0) {
        hand_over(spank, HANDOVER_REFUSAL, error.text);
        return;
    }
    if (*project.warning)
        slurm_info("eros: %s", project.warning);
    if (project.text) {
        hand_over(spank, HANDOVER_PROJECT, project.folder);
        hand_over(spank, HANDOVER_DIRECTIVES, project.text);
    }
}

/* A script knows its project by the shell's name for it, and Slurm by the real one. */
static void hand_over_alias(spank_t spank, const char *current_dir)
{
    char alias[PATH_MAX];
    char real[PATH_MAX];
    if (!path_tidy_full(alias, getenv("PWD")) || !path_tidy_full(real, current_dir) ||
        text_equal(alias, real) || !file_is_same(alias, real))
        return;
    /* The folders above, as far up as the link, have such names too. */
    for (struct stat status; lstat(alias, &status) == 0 && !S_ISLNK(status.st_mode) && alias[1];) {
        path_to_parent(alias);
        path_to_parent(real);
    }
    if (!file_is_same(alias, real) || text_equal(alias, real))
        return;
    hand_over(spank, HANDOVER_ALIAS, alias);
    hand_over(spank, HANDOVER_ALIASED, real);
}

int submit_prepare(spank_t spank)
{
    char submit_dir[PATH_MAX];
    if (!sbatch_option(submit_dir, sizeof submit_dir, "chdir"))
        return 0;
    char real[PATH_MAX];
    if (strstr(submit_dir, "/..") && realpath(submit_dir, real)) {
        TEXT_PUT(submit_dir, "%s", real);
        hand_over(spank, HANDOVER_FOLDER, submit_dir);
    }
    AUTO_FREE char *current_dir = getcwd(NULL, 0);
    char home[PATH_MAX];
    const char *real_home = project_home(home);
    hand_over(spank, HANDOVER_HOME, real_home);
    if (!text_equal(getenv("HOME"), real_home))
        hand_over(spank, HANDOVER_HOME_ALIAS, getenv("HOME"));
    hand_over_alias(spank, current_dir);
    hand_over_project(spank, submit_dir, current_dir);
    struct error doubt;
    hand_over(spank, HANDOVER_SHARING,
              sharing_check(submit_dir, &doubt) < 0 ? doubt.text : HANDOVER_SHARED);
    return 0;
}
