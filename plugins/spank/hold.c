#include "plugins/spank/hold.h"

#include <sys/stat.h>

#include "lib/base/clock.h"
#include "lib/base/text.h"
#include "lib/config/config.h"
#include "lib/config/job_hold.h"
#include "lib/slurm/abi.h"

#define LOOKS_A_SECOND 10
#define ASK_SECONDS 30 /* half of Slurm's default UnkillableStepTimeout */

/* As by scancel, while erosd is away. Slurm would drain a node whose step then failed to end. */
static bool slurm_has_ended(uint32_t job_id)
{
    int answer = slurm_job_node_ready(job_id);
    return answer == READY_JOB_FATAL || (answer >= 0 && !(answer & READY_JOB_STATE));
}

void hold_wait(spank_t spank)
{
    static bool has_lapsed; /* so that the step's other tasks do not wait again */
    uint32_t job_id;
    uint32_t step_id;
    struct error ignored;
    AUTO(config_release) struct config config = {0};
    if (has_lapsed || spank_get_item(spank, S_JOB_ID, &job_id) != ESPANK_SUCCESS ||
        spank_get_item(spank, S_JOB_STEPID, &step_id) != ESPANK_SUCCESS ||
        config_load(&config, &ignored) < 0)
        return;
    char path[PATH_MAX];
    TEXT_PUT(path, HOLD_FILE, config.run_dir, (long long)job_id,
             step_id == SLURM_BATCH_SCRIPT ? HOLD_OF_BATCH : HOLD_OF_STEPS);
    /* Looks are counted, since the machine may sleep in between. */
    time_t renewed_at = 0;
    int looks = 0;
    double ask_at = clock_seconds() + ASK_SECONDS;
    for (struct stat status; !has_lapsed && stat(path, &status) == 0;) {
        looks = status.st_mtime == renewed_at ? looks + 1 : 0;
        renewed_at = status.st_mtime;
        has_lapsed = looks >= HOLD_LAPSE_SECONDS * LOOKS_A_SECOND;
        if (clock_seconds() >= ask_at) {
            has_lapsed |= slurm_has_ended(job_id);
            ask_at = clock_seconds() + ASK_SECONDS;
        }
        clock_sleep(1.0 / LOOKS_A_SECOND);
    }
}
