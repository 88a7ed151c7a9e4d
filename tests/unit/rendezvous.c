/* The variables by which PyTorch's processes meet. This process's environment is the task's. */
#include <stdlib.h>
#include <unistd.h>

#include "lib/job/meeting.h"
#include "tests/unit/check.h"

static void put(void *context, const char *name, const char *value)
{
    (void)context;
    if (value)
        setenv(name, value, true);
    else
        unsetenv(name);
}

static const char *value_of(const char *name)
{
    const char *value = getenv(name);
    return value ? value : "unset";
}

#define SET(name, value) put(NULL, name, value)
#define START_TASK(...) meeting_prepare_task(environ, (char *[]){__VA_ARGS__, NULL}, put, NULL)
#define ASSERT_IS(name, value) assert_string_equal(value_of(name), value)

/* The script runs on r1n07, whose address is on no interface here. The step's task is on r1n09. */
static int start_script(void **state)
{
    (void)state;
    clearenv();
    SET(MEETING_NODES, "r1n07=192.0.2.7,r1n09=127.0.0.1,r1n0=192.0.2.1");
    SET(MEETING_PORT, "20017");
    SET("SLURM_JOB_NODELIST", "r[1]n[07,09],r1n0");
    SET("SLURMD_NODENAME", "r1n07");
    meeting_prepare_script(environ, put, NULL);
    SET("SLURMD_NODENAME", "r1n09");
    SET("SLURM_STEP_NODELIST", "r[1]n[07,09],r1n0");
    SET("SLURM_STEP_NUM_NODES", "3");
    SET("SLURM_STEP_NUM_TASKS", "3");
    SET("SLURM_STEP_ID", "0");
    SET("SLURM_NODEID", "1");
    return 0;
}

static void torchrun_without_srun_waits_for_no_other_node(void **state)
{
    (void)state;
    ASSERT_IS("MASTER_ADDR", "192.0.2.7");
    ASSERT_IS("MASTER_PORT", "20017");
    ASSERT_IS("PET_NNODES", "unset");
    ASSERT_IS("PET_MASTER_PORT", "unset");
}

static void a_task_gets_its_own_rank_address_and_interface(void **state)
{
    (void)state;
    SET("SLURM_GPUS_ON_NODE", "2");
    START_TASK("torchrun", "train.py");
    ASSERT_IS("PET_NNODES", "1:3");
    ASSERT_IS("PET_NODE_RANK", "1");
    ASSERT_IS("PET_NPROC_PER_NODE", "2");
    ASSERT_IS("PET_MASTER_ADDR", "192.0.2.7");
    ASSERT_IS("PET_LOCAL_ADDR", "127.0.0.1");
    ASSERT_IS("PET_RDZV_CONF", "unset");
    ASSERT_IS("GLOO_SOCKET_IFNAME", "lo");
    ASSERT_IS("NCCL_SOCKET_IFNAME", "lo");
}

static void a_step_meets_at_its_own_first_node_and_port(void **state)
{
    (void)state;
    START_TASK("torchrun");
    long first_port = strtol(value_of("PET_MASTER_PORT"), NULL, 10);
    SET("SLURM_STEP_ID", "1");
    SET("SLURM_STEP_NODELIST", "r1n0,r1n09");
    START_TASK("torchrun");
    ASSERT_IS("MASTER_ADDR", "192.0.2.1");
    assert_int_not_equal(strtol(value_of("PET_MASTER_PORT"), NULL, 10), first_port);
}

static void what_the_user_has_set_stays(void **state)
{
    (void)state;
    SET("MASTER_ADDR", "head");
    SET("GLOO_SOCKET_IFNAME", "");
    SET("PET_NODE_RANK", "5");
    START_TASK("torchrun");
    ASSERT_IS("MASTER_ADDR", "head");
    ASSERT_IS("GLOO_SOCKET_IFNAME", "");
    ASSERT_IS("PET_NODE_RANK", "5");
    ASSERT_IS("PET_MASTER_ADDR", "192.0.2.7");
}

static void nodes_that_are_to_run_alone_are_not_joined(void **state)
{
    (void)state;
    char *const alone[][4] = {{"torchrun", "--standalone"},
                              {"torchrun", "--nnodes=1"},
                              {"torchrun", "--nnodes", "1:1"},
                              {"sh", "-c", "torchrun --nnodes 1 x.py"}};
    for (size_t i = 0; i < sizeof alone / sizeof *alone; i++) {
        START_TASK("torchrun", "--nnodes", "12", "--nnodes=1:3", "--nnodes");
        ASSERT_IS("PET_NODE_RANK", "1");
        meeting_prepare_task(environ, alone[i], put, NULL);
        ASSERT_IS("PET_NODE_RANK", "unset");
        ASSERT_IS("PET_NNODES", "unset");
    }
    SET("PET_NNODES", "1");
    START_TASK("wrapper.sh");
    ASSERT_IS("PET_NODE_RANK", "unset");
}

static void tasks_that_are_ranks_get_no_options_of_torchrun(void **state)
{
    (void)state;
    SET("SLURM_STEP_NUM_TASKS", "6");
    SET("SLURM_GPUS_ON_NODE", "2");
    START_TASK("python3");
    ASSERT_IS("MASTER_ADDR", "192.0.2.7");
    ASSERT_IS("PET_NNODES", "unset");
    ASSERT_IS("PET_NPROC_PER_NODE", "unset");
}

static void a_plain_job_gets_nothing(void **state)
{
    (void)state;
    clearenv();
    SET("SLURM_STEP_NUM_NODES", "2");
    START_TASK("torchrun");
    assert_null(environ[1]);
}

static void close_jobs_and_their_attempts_have_different_ports(void **state)
{
    (void)state;
    bool is_taken[65536] = {0};
    for (uint32_t job = 8800; job < 9300; job++)
        for (int attempt = 1; attempt <= 8; attempt++) {
            int port = meeting_port(job, attempt);
            assert_in_range(port, 1024, 32767);
            assert_false(is_taken[port]);
            is_taken[port] = true;
        }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(torchrun_without_srun_waits_for_no_other_node, start_script),
        cmocka_unit_test_setup(a_task_gets_its_own_rank_address_and_interface, start_script),
        cmocka_unit_test_setup(a_step_meets_at_its_own_first_node_and_port, start_script),
        cmocka_unit_test_setup(what_the_user_has_set_stays, start_script),
        cmocka_unit_test_setup(nodes_that_are_to_run_alone_are_not_joined, start_script),
        cmocka_unit_test_setup(tasks_that_are_ranks_get_no_options_of_torchrun, start_script),
        cmocka_unit_test(a_plain_job_gets_nothing),
        cmocka_unit_test(close_jobs_and_their_attempts_have_different_ports),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
