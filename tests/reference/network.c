/*
 * Drives the text branch's network on token ids, for the comparisons and the benchmark.
 *
 * The case folder holds an adapter, a head, and case.json with `prompts` (lists of ids), `vectors`
 * and `d_logits` (flat lists). The subject's marker is the middle token, and the graph's tokens
 * follow the first. If the case has `subject_tokens`, the marker is the last of that many, the
 * graph's tokens follow it, and without --train the prompts share those tokens where they can.
 *
 * The output folder gets the markers' hidden states, the logits and, with --train, the gradients
 * and the adapter after one step. Times and memory are printed as JSON.
 */
#include <sys/param.h>

#include "kg/compute.h"
#include "kg/memory.h"
#include "kg/safetensors.h"
#include "kg/text/adapter.h"
#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/base/log.h"
#include "lib/base/text.h"

struct run {
    const char *model, *folder, *out;
    bool recompute;
    int repeat;
    double rate;
    struct compute_options compute;
    struct network_plan plan;
    struct batch batch;
    float vectors[1 << 16], d_logits[1 << 16];
};

static int read_floats(json_object *list, float *values)
{
    int count = 0;
    JSON_FOREACH (number, list)
        values[count++] = (float)json_object_get_double(number);
    return count;
}

static int read_case(struct run *run, struct error *error)
{
    AUTO_FREE char *path = text_format("%s/case.json", run->folder);
    AUTO_JSON json_object *json = json_load(path, 64 << 20, error);
    if (!json)
        return -1;
    int subject_tokens = (int)json_integer(json, "subject_tokens");
    JSON_FOREACH (ids, json_child(json, "prompts")) {
        struct prompt prompt = {.subject_marker = (int)json_count(ids) / 2, .first_graph_token = 1};
        if (subject_tokens) {
            prompt.subject_marker = subject_tokens - 1;
            prompt.first_graph_token = subject_tokens;
            prompt.shareable = run->plan.training ? 0 : subject_tokens;
        }
        JSON_FOREACH (id, ids)
            prompt.ids[prompt.count++] = json_object_get_int(id);
        if (!batch_add(&run->batch, &prompt, BATCH_MOST_TOKENS))
            return fail(error, "the prompts do not fit one batch");
    }
    int pairs = MAX(run->batch.pairs, 1);
    run->plan.tokens = run->batch.rows;
    run->plan.graph_width = read_floats(json_child(json, "vectors"), run->vectors) / pairs;
    run->plan.relations = read_floats(json_child(json, "d_logits"), run->d_logits) / pairs;
    run->plan.kept_bytes = run->recompute ? 0 : NETWORK_KEPT_BYTES;
    return 0;
}

static int save(const struct run *run, struct device *device, const char *name,
                const struct tensor *tensors, size_t count, struct error *error)
{
    AUTO_FREE char *path = text_format("%s/%s.safetensors", run->out, name);
    return safetensors_save(path, device, tensors, count, NULL, error);
}

static int load_head(const struct run *run, const struct network *n, struct error *error)
{
    AUTO_FREE char *path = text_format("%s/head.safetensors", run->folder);
    AUTO_SAFETENSORS struct safetensors *file = safetensors_open(path, error);
    return file ? safetensors_load(file, n->device, n->parameters.tensors + n->adapter_count,
                                   n->parameters.count - n->adapter_count, error)
                : -1;
}

static int save_outputs(const struct run *run, const struct network *n, struct error *error)
{
    struct tensor outputs[] = {
        {"hidden", n->hidden, 2 * (size_t)run->batch.pairs, n->plan.config.hidden},
        {"logits", n->logits, run->batch.pairs, n->plan.relations}};
    return save(run, n->device, "outputs", outputs, COUNT_OF(outputs), error);
}

static int save_step(const struct run *run, const struct network *n, struct error *error)
{
    device_upload(n->device, n->logits, run->d_logits,
                  sizeof(float) * run->batch.pairs * n->plan.relations);
    network_backward(n);
    const struct parameters *all = &n->parameters;
    AUTO_FREE struct tensor *gradients = NEW(struct tensor, all->count, error);
    for (int i = 0; gradients && i < all->count; i++) {
        gradients[i] = all->tensors[i];
        gradients[i].data = all->gradients + all->list[i].offset;
    }
    if (!gradients || save(run, n->device, "gradients", gradients, all->count, error) < 0)
        return -1;
    parameters_step(all, n->device, 1, run->rate, 0);
    if (save(run, n->device, "head", all->tensors + n->adapter_count, all->count - n->adapter_count,
             error) < 0)
        return -1;
    return adapter_save(n, run->out, run->model, error);
}

static void time_passes(const struct run *run, struct network *n, json_object *report)
{
    json_object *seconds = json_add_array(report, "seconds");
    for (int i = 0; i < run->repeat; i++) {
        double start = clock_seconds();
        network_forward(n, &run->batch, run->vectors);
        if (n->plan.training) {
            network_backward(n);
            parameters_step(&n->parameters, n->device, i + 2, run->rate, 0);
        }
        device_wait(n->device);
        json_append(seconds, json_object_new_double(clock_seconds() - start));
    }
}

static int drive(struct run *run, struct error *error)
{
    AUTO_DEVICE struct device *device = compute_open(&run->compute, error);
    size_t planned;
    if (!device || read_case(run, error) < 0 ||
        network_inspect(&run->plan, run->model, error) < 0 ||
        adapter_read_settings(&run->plan.lora, run->folder, error) < 0 ||
        network_measure(&run->plan, &planned, error) < 0)
        return -1;
    AUTO_NETWORK struct network *network = network_load(&run->plan, run->model, device, error);
    if (!network || adapter_load(network, run->folder, error) < 0 ||
        load_head(run, network, error) < 0)
        return -1;
    network_forward(network, &run->batch, run->vectors);
    if (save_outputs(run, network, error) < 0 ||
        (run->plan.training && save_step(run, network, error) < 0))
        return -1;

    AUTO_JSON json_object *report = json_object_new_object();
    time_passes(run, network, report);
    json_set_text(report, "device", device_name(device));
    json_set_integer(report, "rows", run->batch.rows);
    json_set_integer(report, "planned_bytes", (int64_t)planned);
    json_set_integer(report, "allocated_bytes", (int64_t)device_peak_bytes(device));
    AUTO_FREE char *status = file_read("/proc/self/status", 1 << 16, NULL, error);
    if (!status)
        return -1;
    json_set_text(report, "process_status", status);
    puts(json_line(report));
    return compute_check(device, error);
}

int main(int argc, char **argv)
{
    static struct run run;
    const struct option_spec specs[] = {
        OPTION_REQUIRED("model", "DIR", &run.model, "a Hugging Face folder"),
        OPTION_REQUIRED("case", "DIR", &run.folder, "the inputs"),
        OPTION_REQUIRED("out", "DIR", &run.out, "the outputs"),
        OPTION_FLAG("four-bits", &run.plan.four_bits, "quantise the weights"),
        OPTION_FLAG("fp8", &run.plan.fp8, "multiply in FP8"),
        OPTION_FLAG("bf16", &run.plan.bf16, "the CPU multiplies in BF16 if it can"),
        OPTION_FLAG("train", &run.plan.training, "also take a step"),
        OPTION_FLAG("recompute", &run.recompute, "keep no layer's activations"),
        OPTION_REAL("lr", "RATE", &run.rate, 0, 1, "the step's learning rate"),
        OPTION_INTEGER("repeat", &run.repeat, 0, 1000, "passes to time afterwards"),
        COMPUTE_OPTIONS(&run.compute),
        OPTIONS_END};
    struct error error = {0};
    if (options_parse(argc, argv, specs, NULL, &error) >= 0 && drive(&run, &error) == 0)
        return 0;
    log_line("%s", error.text);
    return 1;
}
