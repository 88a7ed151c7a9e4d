#include "launch/environment.h"

#include <unistd.h>

#include "lib/base/text.h"
#include "lib/config/scratch.h"
#include "lib/job/meeting.h"
#include "lib/job/shape.h"

/* An empty value removes the variable. */
static void set_text(const char *name, const char *value)
{
    if (value && *value)
        setenv(name, value, true);
    else
        unsetenv(name);
}

static void set_number(const char *name, int64_t number)
{
    char text[24] = "";
    if (number != UNSET)
        TEXT_PUT(text, "%lld", (long long)number);
    set_text(name, text);
}

/* sbatch wrote these for the job as submitted, and srun believes them. */
static void mend_slurm_variables(const struct shape *shape)
{
    set_number("SLURM_NTASKS", shape->tasks);
    set_number("SLURM_NPROCS", shape->tasks);
    set_text("SLURM_NNODES", getenv("SLURM_JOB_NUM_NODES"));
    /* `eros checkpoint` tells a task of srun from the script by this, which 26.05 gives to both. */
    unsetenv("SLURM_STEP_ID");
    unsetenv("SLURM_STEPID");
    set_number("SLURM_CPUS_PER_TASK", shape->cpus_per_task);
    /* In Slurm 22.05 srun does not inherit --cpus-per-task from the job. */
    set_number("SRUN_CPUS_PER_TASK", shape->cpus_per_task);
    /* Later releases repeat the count here, and srun stops if the two differ. */
    unsetenv("SLURM_TRES_PER_TASK");
    if (shape->memory_mib != UNSET)
        unsetenv("SLURM_MEM_PER_CPU");
    else if (getenv("SLURM_MEM_PER_CPU"))
        unsetenv("SLURM_MEM_PER_NODE");

    char gpus[GPU_TYPE_MAX + 16] = "";
    if (shape->gpus_per_node > 0)
        TEXT_PUT(gpus, "%s%s%d", shape->gpu_type, *shape->gpu_type ? ":" : "",
                 shape->gpus_per_node);
    set_text("SLURM_GPUS_PER_NODE", gpus);
    unsetenv("SLURM_GPUS");
    unsetenv("SLURM_GPUS_PER_TASK");
    unsetenv("SLURM_CPUS_PER_GPU");
    unsetenv("SLURM_MEM_PER_GPU");
}

static void put_variable(void *context, const char *name, const char *value)
{
    (void)context;
    set_text(name, value);
}

static void prepare_meeting(const json_object *attempt)
{
    set_text(MEETING_NODES, json_text(attempt, "addresses"));
    set_number(MEETING_PORT, json_integer(attempt, "meeting_port"));
    meeting_prepare_script(environ, put_variable, NULL);
}

void environment_prepare(const json_object *attempt, const char *work_dir)
{
    struct shape shape = shape_from_json(json_child(attempt, "shape"));
    char checkpoint[PATH_MAX];
    scratch_path(checkpoint, json_text(attempt, "scratch_dir"), json_text(attempt, "key"),
                 SCRATCH_CHECKPOINT);
    set_text(ATTEMPT_VARIABLE, json_text(attempt, "key"));
    set_text("EROS_VARIANT", json_text(attempt, "variant"));
    set_number("EROS_ATTEMPT", json_integer(attempt, "attempt"));
    set_text("EROS_CHECKPOINT_DIR", checkpoint);
    setenv("EROS_CHECKPOINT_VARIANT", json_text(attempt, "checkpoint_variant"), true);
    unsetenv("EROS_RESUME");
    set_text("EROS_DEVICE",
             shape.gpus_per_node > 0 && json_flag(attempt, "real_gpu") ? "cuda" : "cpu");

    /* `cd $SLURM_SUBMIT_DIR` should lead to the inputs, as it does with a shared filesystem. */
    set_text("EROS_SUBMIT_DIR", getenv("SLURM_SUBMIT_DIR"));
    set_text("SLURM_SUBMIT_DIR", work_dir);
    set_text("PWD", work_dir);
    /* Brings srun's tasks into the job's cgroup before they open sockets. A user's own wins. */
    if (*json_text(attempt, "task_prolog"))
        setenv(TASK_PROLOG_VARIABLE, json_text(attempt, "task_prolog"), false);
    mend_slurm_variables(&shape);
    prepare_meeting(attempt);
}
