#include "kernels/check/check.h"
#include "kg/command.h"
#include "kg/compute.h"
#include "lib/base/json.h"

static void print_result(const char *name, const struct check_result *result)
{
    if (result->failure[0])
        printf("%-26s FAILED  %s\n", name, result->failure);
    else
        printf("%-26s ok      error %.1e\n", name, result->error);
}

static void record_result(json_object *list, const char *name, const struct check_result *result)
{
    json_object *entry = json_append(list, json_object_new_object());
    json_set_text(entry, "name", name);
    json_set_flag(entry, "passed", !result->failure[0]);
    json_set_real(entry, "error", result->error);
    json_set_text(entry, "failure", result->failure[0] ? result->failure : NULL);
}

static struct check_result run_case(const struct check_case *which, struct device *device,
                                    bool quick, int seed)
{
    struct check_result result = check_run(which, device, false, seed);
    if (quick || result.failure[0])
        return result;
    return check_run(which, device, true, seed);
}

static int check_libraries(struct error *error)
{
    const char *lack = device_cuda_lacks();
    return lack ? fail(error, "cannot use a GPU: %s", lack) : 0;
}

int command_selftest(int argc, char **argv, struct error *error)
{
    struct compute_options compute = {0};
    bool quick = false, libraries = false, json = false;
    int seed = 0;
    const struct option_spec specs[] = {
        OPTION_FLAG("quick", &quick, "small shapes only, as a check of the card's health"),
        OPTION_FLAG("libraries", &libraries, "only say what a run on a GPU would lack"),
        OPTION_INTEGER("seed", &seed, 0, INT32_MAX, "for the random inputs"),
        OPTION_FLAG("json", &json, "report as JSON"),
        COMPUTE_OPTIONS(&compute),
        OPTIONS_END,
    };
    if (options_parse(argc, argv, specs, NULL, error) < 0)
        return -1;
    if (libraries)
        return check_libraries(error);
    AUTO_DEVICE struct device *device = compute_open(&compute, error);
    if (!device)
        return -1;

    AUTO_JSON json_object *report = json_object_new_object();
    json_set_integer(report, "version", 1);
    json_set_text(report, "device", compute_kind_name(device));
    json_set_text(report, "device_name", device_name(device));
    json_object *list = json_add_array(report, "operations");
    int count = 0, failed = 0;
    for (const struct check_case *which = check_cases; which->name; which++, count++) {
        struct check_result result = run_case(which, device, quick, seed);
        failed += result.failure[0] != '\0';
        record_result(list, which->name, &result);
        if (!json)
            print_result(which->name, &result);
    }
    json_set_flag(report, "passed", failed == 0);
    if (json)
        puts(json_pretty(report));
    else if (failed == 0)
        printf("All %d operations passed on %s.\n", count, device_name(device));
    if (failed)
        return fail(error, "%d of %d operations failed on %s", failed, count, device_name(device));
    return 0;
}
