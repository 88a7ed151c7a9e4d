#include "launch/environment.h"

#include <string.h>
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

static void set_gpus(const char *name, const struct shape *shape, int count)
{
    char text[GPU_TYPE_MAX + 16] = "";
    if (count > 0)
        TEXT_PUT(text, "%s%s%d", shape->gpu_type, *shape->gpu_type ? ":" : "", count);
    set_text(name, text);
}

/* srun takes each for an option, so it is set only where sbatch would have set it. */
static void mend_gpu_variables(const struct shape *shape, const struct shape *shares)
{
    /* From Slurm 26.05, `srun --gres=gpu` stops if this is set. */
    if (getenv("SLURM_GPUS_PER_NODE") || !shape_was_asked_as(shape, ASKED_IN_HEADER))
        set_gpus("SLURM_GPUS_PER_NODE", shape, shape->gpus_per_node);
    set_gpus("SLURM_GPUS", shape, shares->gpus_per_job);
    set_gpus(GPUS_VARIABLE, shape, shares->tasks_per_gpu == UNSET ? shares->gpus_per_job : UNSET);
    set_gpus("SLURM_GPUS_PER_TASK", shape, shares->gpus_per_task);
    set_number("SLURM_NTASKS_PER_GPU", shares->tasks_per_gpu);
    unsetenv("SLURM_NTASKS_PER_TRES");
    if (shape->gpus_per_node <= 0)
        unsetenv("SLURM_GPUS_ON_NODE");
    /* Later releases repeat the counts for each task in these, and srun stops if they differ. */
    const char *per_task = getenv("SLURM_TRES_PER_TASK");
    const char *binding = getenv("SLURM_TRES_BIND");
    if (per_task && strstr(per_task, "gres/gpu") && text_after(binding, "gres/gpu:per_task:"))
        unsetenv("SLURM_TRES_BIND");
    unsetenv("SLURM_TRES_PER_TASK");
}

/* srun stops if CPUs or memory are given in two ways. */
static void mend_cpu_and_memory_variables(const struct shape *shape, const struct shape *shares)
{
    int cpus_per_task = shares->cpus_per_gpu == UNSET ? shape->cpus_per_task : UNSET;
    set_number("SLURM_CPUS_PER_GPU", shares->cpus_per_gpu);
    set_number("SLURM_CPUS_PER_TASK", cpus_per_task);
    /* In Slurm 22.05 srun does not inherit --cpus-per-task from the job. */
    set_number("SRUN_CPUS_PER_TASK", cpus_per_task);

    set_number("SLURM_MEM_PER_GPU", shares->memory_per_gpu_mib);
    if (shape->memory_mib != UNSET)
        unsetenv("SLURM_MEM_PER_CPU");
    if (getenv("SLURM_MEM_PER_CPU") || getenv("SLURM_MEM_PER_GPU"))
        unsetenv("SLURM_MEM_PER_NODE");
}

/* A job that takes a range of nodes has its --ntasks-per-node on each that it got. */
static int64_t count_tasks(const struct shape *shape)
{
    const char *nodes = getenv("SLURM_JOB_NUM_NODES");
    bool counts_by_node = shape->tasks_per_node != UNSET &&
                          shape->tasks == (int64_t)shape->tasks_per_node * shape->nodes;
    if (!counts_by_node || !nodes)
        return shape->tasks;
    return shape->tasks_per_node * strtoll(nodes, NULL, 10);
}

/* sbatch wrote these for the job as submitted, and srun believes them. */
static void mend_slurm_variables(const struct shape *shape)
{
    set_number("SLURM_NTASKS", count_tasks(shape));
    set_number("SLURM_NPROCS", count_tasks(shape));
    set_text("SLURM_NNODES", getenv("SLURM_JOB_NUM_NODES"));
    /* `eros checkpoint` tells a task of srun from the script by this, which 26.05 gives to both. */
    unsetenv("SLURM_STEP_ID");
    unsetenv("SLURM_STEPID");
    struct shape shares = shape_shares(shape);
    mend_gpu_variables(shape, &shares);
    mend_cpu_and_memory_variables(shape, &shares);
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
