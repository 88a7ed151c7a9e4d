#include <sched.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <sys/wait.h>

#include <cmocka.h>
#undef fail

#include "cli/bind/placement.h"
#include "cli/commands.h"
#include "lib/base/json.h"
#include "lib/base/text.h"
#include "tests/unit/fake-nvml/fake.h"

#define TWO_SOCKETS "package:2 [numa] core:4 pu:1"

static char topology_path[] = "/tmp/eros-topology-XXXXXX";
static struct error error;

/* Has hwloc see a synthetic machine with card 0 on the first socket and card 1 on the second. */
static void use_machine(const char *description)
{
    hwloc_topology_t topology;
    char *xml;
    int size;
    assert_int_equal(hwloc_topology_init(&topology), 0);
    assert_int_equal(hwloc_topology_set_synthetic(topology, description), 0);
    assert_int_equal(hwloc_topology_load(topology), 0);
    assert_int_equal(hwloc_topology_export_xmlbuffer(topology, &xml, &size, 0), 0);
    AUTO_FCLOSE FILE *file = fopen(topology_path, "w");
    assert_non_null(file);
    const struct fake_card *card = fake_nvml.cards;
    for (char *rest = xml, *line; (line = strsep(&rest, "\n"));) {
        fprintf(file, "%s\n", line);
        if (strstr(line, "type=\"Package\""))
            fprintf(file,
                    "<object type=\"PCIDev\" pci_busid=\"0000:%02x:00.0\" "
                    "pci_type=\"0300 [10de:2d05] [0000:0000] a1\"/>\n",
                    card++->pci_bus);
    }
    hwloc_free_xmlbuffer(topology, xml);
    hwloc_topology_destroy(topology);
    setenv("HWLOC_XMLFILE", topology_path, 1);
}

static int reset(void **state)
{
    (void)state;
    fake_nvml = (struct fake_nvml){.cards = {
                                       {.name = "A", .pci_bus = 0x01, .uuid = "GPU-aaaa-1111"},
                                       {.name = "B", .pci_bus = 0x81, .uuid = "GPU-bbbb-2222"},
                                       {.name = "C", .pci_bus = 0xc1, .uuid = "GPU-cccc-3333"},
                                   }};
    clearenv();
    setenv("PATH", "/usr/bin:/bin", 1);
    use_machine(TWO_SOCKETS);
    return 0;
}

/* `expected` reads "CPUS MEMORY_NODES THREADS". */
static void assert_placed(const char *gpus, const char *cpus, const char *memory,
                          const char *expected)
{
    AUTO(task_release) struct task task = {0};
    AUTO(placement_release) struct placement placement = {0};
    setenv("CUDA_VISIBLE_DEVICES", gpus, 1);
    assert_int_equal(task_find_gpus(&task, &error), 0);
    assert_int_equal(task_read_limits(&task, &error), 0);
    hwloc_bitmap_list_sscanf(task.cpus, cpus);
    hwloc_bitmap_list_sscanf(task.memory, memory);
    assert_int_equal(placement_choose(&task, &placement, &error), 0);

    char cpu_list[64], memory_list[64], actual[160];
    hwloc_bitmap_list_snprintf(cpu_list, sizeof cpu_list, placement.cpus);
    hwloc_bitmap_list_snprintf(memory_list, sizeof memory_list, placement.memory);
    TEXT_PUT(actual, "%s %s %d", cpu_list, memory_list, placement.threads);
    assert_string_equal(actual, expected);
}

/* Runs the command in a child and checks its status. Returns its output. */
static char *run_bind(int expected_status, char **argv)
{
    int ends[2], argc = 0, status;
    assert_int_equal(pipe(ends), 0);
    while (argv[argc])
        argc++;
    fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        dup2(ends[1], STDOUT_FILENO);
        status = command_bind(argc, argv);
        fflush(stdout);
        _exit(status);
    }
    close(ends[1]);
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, W_EXITCODE(expected_status, 0));
    static char output[4096];
    memset(output, 0, sizeof output);
    assert_true(read(ends[0], output, sizeof output - 1) >= 0);
    close(ends[0]);
    return output;
}

static void a_task_moves_to_the_socket_of_its_gpu(void **state)
{
    (void)state;
    assert_placed("0", "0-7", "0-1", "0-3 0 4");
    assert_placed("1", "0-7", "0-1", "4-7 1 4");
    assert_placed("GPU-bbbb", "0-7", "0-1", "4-7 1 4");
    assert_placed("0,1", "0-7", "0-1", "0-7 0-1 8");
}

static void a_task_stays_inside_what_slurm_gave_it(void **state)
{
    (void)state;
    assert_placed("1", "2-5", "0-1", "4-5 1 2");
    assert_placed("1", "2-5", "0", "4-5 0 2");
}

static void an_empty_intersection_keeps_slurms_sets(void **state)
{
    (void)state;
    assert_placed("1", "0-2", "0-1", "0-2 0-1 3");
}

static void interleaved_cpus_and_split_sockets_are_followed(void **state)
{
    (void)state;
    use_machine("package:2 group:2 [numa] core:1 pu:2(indexes=0,4,2,6,1,5,3,7)");
    assert_placed("1", "0-5", "0-3", "1,3,5 2-3 3");
}

static void without_a_real_gpu_the_sets_are_kept(void **state)
{
    (void)state;
    assert_placed("", "1-6", "0-1", "1-6 0-1 6");
    assert_placed("2", "1-6", "0-1", "1-6 0-1 6");
    setenv("EROS_PLACEHOLDER_GPU", "NVIDIA GeForce RTX 5060,8151", 1);
    assert_placed("0", "1-6", "0-1", "1-6 0-1 6");
}

static void an_unconfined_task_gets_its_share_of_threads_on_all_near_cpus(void **state)
{
    (void)state;
    setenv("SLURM_CPUS_ON_NODE", "6", 1);
    setenv("SLURM_GTIDS", "4,5", 1);
    assert_placed("1", "0-7", "0-1", "4-7 1 3");
    setenv("SLURM_CPUS_PER_TASK", "1", 1);
    assert_placed("1", "0-7", "0-1", "4-7 1 1");
    setenv("SLURM_CPUS_PER_TASK", "8", 1);
    assert_placed("1", "0-7", "0-1", "4-7 1 4");
}

static void without_a_command_it_reports(void **state)
{
    (void)state;
    setenv("CUDA_VISIBLE_DEVICES", "1", 1);
    assert_non_null(strstr(run_bind(0, (char *[]){"bind", NULL}), "\nCPUs          4-7\n"));
    const char *text = run_bind(0, (char *[]){"bind", "--json", NULL});
    AUTO_JSON json_object *report = json_parse(text, strlen(text), &error);
    assert_string_equal(json_line(json_child(report, "gpus")), "[\"0000:81:00.0\"]");
    assert_string_equal(json_line(json_child(report, "cpus")), "[4,5,6,7]");
    assert_true(json_flag(report, "near_gpu"));
}

static void the_command_is_really_bound(void **state)
{
    (void)state;
    cpu_set_t own;
    assert_int_equal(sched_getaffinity(0, sizeof own, &own), 0);
    if (!CPU_ISSET(0, &own) || !CPU_ISSET(1, &own)) {
        print_message("this needs CPUs 0 and 1\n");
        skip();
    }
    use_machine("[numa] package:2 core:1 pu:1");
    setenv("HWLOC_THISSYSTEM", "1", 1);
    setenv("CUDA_VISIBLE_DEVICES", "1", 1);
    char script[] = "grep Cpus_allowed_list /proc/self/status; "
                    "echo $OMP_NUM_THREADS $OPENBLAS_NUM_THREADS $CUDA_DEVICE_ORDER; exit 5";
    assert_string_equal(run_bind(5, (char *[]){"bind", "--", "sh", "-c", script, NULL}),
                        "Cpus_allowed_list:\t1\n1 1 PCI_BUS_ID\n");
}

static void a_gpu_that_cannot_be_found_does_not_stop_the_command(void **state)
{
    (void)state;
    char *argv[] = {"bind", "sh", "-c", "echo $OMP_NUM_THREADS", NULL};
    setenv("CUDA_VISIBLE_DEVICES", "0,9", 1);
    assert_string_equal(run_bind(0, argv), "8\n");
    setenv("CUDA_VISIBLE_DEVICES", "0", 1);
    fake_nvml.driver_missing = true;
    assert_string_equal(run_bind(0, argv), "8\n");
}

static void cuda_numbers_cards_as_slurm_does_even_without_binding(void **state)
{
    (void)state;
    setenv("CUDA_VISIBLE_DEVICES", "2", 1);
    assert_string_equal(run_bind(0, (char *[]){"bind", "printenv", "CUDA_DEVICE_ORDER", NULL}),
                        "PCI_BUS_ID\n");
}

static void mistakes_have_the_usual_exit_codes(void **state)
{
    (void)state;
    run_bind(2, (char *[]){"bind", "--jsno", NULL});
    run_bind(126, (char *[]){"bind", "/", NULL});
    run_bind(127, (char *[]){"bind", "no-such-program", NULL});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(a_task_moves_to_the_socket_of_its_gpu, reset),
        cmocka_unit_test_setup(a_task_stays_inside_what_slurm_gave_it, reset),
        cmocka_unit_test_setup(an_empty_intersection_keeps_slurms_sets, reset),
        cmocka_unit_test_setup(interleaved_cpus_and_split_sockets_are_followed, reset),
        cmocka_unit_test_setup(without_a_real_gpu_the_sets_are_kept, reset),
        cmocka_unit_test_setup(an_unconfined_task_gets_its_share_of_threads_on_all_near_cpus,
                               reset),
        cmocka_unit_test_setup(without_a_command_it_reports, reset),
        cmocka_unit_test_setup(the_command_is_really_bound, reset),
        cmocka_unit_test_setup(a_gpu_that_cannot_be_found_does_not_stop_the_command, reset),
        cmocka_unit_test_setup(cuda_numbers_cards_as_slurm_does_even_without_binding, reset),
        cmocka_unit_test_setup(mistakes_have_the_usual_exit_codes, reset),
    };
    AUTO_CLOSE int fd = mkstemp(topology_path);
    int failures = fd < 0 ? 1 : cmocka_run_group_tests(tests, NULL, NULL);
    unlink(topology_path);
    return failures;
}
