#include "kg/graph/model.h"

#include <sys/param.h>

#include "kg/compute.h"
#include "kg/graph/counts.h"

/* The head begins with almost no opinion. */
static const double HEAD_SCALE = 0.05;

int graph_model_take_data(struct graph_model *model, struct dataset *dataset, struct error *error)
{
    model->shape.entities = dataset->entities.count;
    model->shape.relations = dataset->relations.count;
    model->shape.domains = dataset->domains.count;
    model->labels = model_labels_take(dataset);
    model->domains = dataset->entity_domains;
    dataset->entity_domains = NULL;
    if (timeline_order(&model->timeline, dataset, error) < 0)
        return -1;
    if (!timeline_has_times(&model->timeline))
        model->shape.slices = 1;
    return 0;
}

int graph_model_start(struct graph_model *model, struct device *device, bool training,
                      struct error *error)
{
    const struct graph_shape *shape = &model->shape;
    struct workbench *bench = &model->bench;
    size_t evidence_rows = (size_t)shape->batch * EVIDENCE_COUNT;
    if (timeline_index(&model->timeline, shape->entities, shape->relations, error) < 0 ||
        graph_input_start(&model->input, shape, &model->timeline, model->domains, error) < 0)
        return -1;
    bench->device = device;
    sage_start(&model->sage, bench, &model->input.sampler);
    encoder_start(&model->encoder, bench, shape);
    model->head = linear_new(bench, "head", "logits", shape->width, shape->relations, HEAD_SCALE);
    model->trust = linear_new(bench, "head", "trust", shape->width, EVIDENCE_COUNT, HEAD_SCALE);
    model->evidence = workbench_floats(bench, evidence_rows, shape->relations);
    model->trusts = workbench_floats(bench, shape->batch, EVIDENCE_COUNT);
    model->logits = workbench_floats(bench, shape->batch, shape->relations);
    model->d_vectors = workbench_floats(bench, shape->batch, shape->width);
    if (parameters_allocate(&bench->parameters, device, training, error) < 0)
        return -1;
    return compute_check(device, error);
}

void graph_model_free(struct graph_model *model)
{
    model_labels_free(&model->labels);
    json_object_put(model->settings);
    timeline_free(&model->timeline);
    free(model->domains);
    parameters_free(&model->bench.parameters);
    graph_input_free(&model->input);
    *model = (struct graph_model){0};
}

/* For each pair, a row of `from` times its evidence, or times the transpose of that. */
static void apply_evidence(const struct graph_model *model, int count, bool backward)
{
    int relations = model->shape.relations;
    int n = backward ? EVIDENCE_COUNT : relations, k = backward ? relations : EVIDENCE_COUNT;
    op_matmul(model->bench.device, &(struct matmul){.a = backward ? model->logits : model->trusts,
                                                    .b = model->evidence,
                                                    .c = backward ? model->trusts : model->logits,
                                                    .m = 1,
                                                    .n = n,
                                                    .k = k,
                                                    .transpose_b = backward,
                                                    .accumulate = !backward,
                                                    .batches = count,
                                                    .a_step = k,
                                                    .b_step = (size_t)n * k,
                                                    .c_step = n});
}

void graph_model_forward(struct graph_model *model, const struct graph_input *input)
{
    const struct workbench *bench = &model->bench;
    int count = input->count;
    device_upload(bench->device, model->evidence, input->evidence,
                  sizeof(float) * count * EVIDENCE_COUNT * model->shape.relations);
    sage_forward(&model->sage, bench, &input->sampler, model->encoder.tokens);
    encoder_forward(&model->encoder, bench, count);
    linear_forward(bench, model->head, count, model->encoder.vectors, model->logits, OVERWRITE);
    linear_forward(bench, model->trust, count, model->encoder.vectors, model->trusts, OVERWRITE);
    apply_evidence(model, count, false);
}

float *graph_model_backward(const struct graph_model *model, int count)
{
    const struct workbench *bench = &model->bench;
    const float *vectors = model->encoder.vectors;
    apply_evidence(model, count, true);
    linear_backward(bench, model->head, count, vectors, model->logits, model->d_vectors, OVERWRITE);
    linear_backward(bench, model->trust, count, vectors, model->trusts, model->d_vectors, ADD);
    encoder_backward(&model->encoder, bench, count, model->d_vectors);
    return sage_backward(&model->sage, bench, model->encoder.d_tokens);
}

int graph_score(struct graph_model *model, enum graph_view view, const struct pair *pairs,
                size_t count, float *vectors, float *logits, struct error *error)
{
    struct device *device = model->bench.device;
    struct sampling sampling = {.past = timeline_view(&model->timeline, view)};
    size_t width = model->shape.width, relations = model->shape.relations;
    for (size_t first = 0; first < count; first += model->shape.batch) {
        size_t taken = MIN(count - first, (size_t)model->shape.batch);
        graph_input_draw(&model->input, &sampling, pairs + first, (int)taken);
        graph_model_forward(model, &model->input);
        device_download(device, logits + first * relations, model->logits,
                        taken * relations * sizeof *logits);
        if (vectors)
            device_download(device, vectors + first * width, model->encoder.vectors,
                            taken * width * sizeof *vectors);
    }
    return compute_check(device, error);
}
