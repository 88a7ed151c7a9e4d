#include "kg/graph/model.h"

#include <sys/param.h>

#include "kg/compute.h"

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
    model->domain_labels = dataset->domains;
    dataset->domains = (struct vocabulary){0};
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
    size_t pairs = shape->batch;
    if (timeline_index(&model->timeline, shape->entities, shape->relations, error) < 0 ||
        graph_input_start(&model->input, shape, &model->timeline, model->domains, error) < 0)
        return -1;
    bench->device = device;
    sage_start(&model->sage, bench, &model->input.sampler);
    encoder_start(&model->encoder, bench, shape);
    model->head = linear_new(bench, "head", "logits", shape->width, shape->relations, HEAD_SCALE);
    model->trust = linear_new(bench, "head", "trust", shape->width, EVIDENCE_COUNT, HEAD_SCALE);
    model->evidence.frequencies = workbench_floats(bench, 1, shape->relations);
    model->evidence.rows.starts = DEVICE_NEW(device, int32_t, pairs * SPARSE_EVIDENCE + 1);
    model->evidence.rows.entries =
        DEVICE_NEW(device, struct sparse_entry, pairs * counts_most_evidence(shape->relations));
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
    vocabulary_free(&model->domain_labels);
    ranking_free(&model->ranking);
    parameters_free(&model->bench.parameters);
    graph_input_free(&model->input);
    *model = (struct graph_model){0};
}

/* Each pair's logits gain every kind of its evidence, times the trust in that kind. */
static void add_evidence(const struct graph_model *model, int count)
{
    struct device *device = model->bench.device;
    int relations = model->shape.relations;
    op_matmul(device, &(struct matmul){model->trusts + EVIDENCE_FREQUENCY,
                                       model->evidence.frequencies, model->logits, count, relations,
                                       .k = 1, .accumulate = true, .a_stride = EVIDENCE_COUNT});
    op_sparse_mix(device,
                  &(struct sparse_mix){model->evidence.rows, model->trusts + EVIDENCE_PAIR,
                                       model->logits, SPARSE_EVIDENCE, relations, EVIDENCE_COUNT});
}

/* Replaces the trusts by their gradient. */
static void evidence_backward(const struct graph_model *model, int count)
{
    struct device *device = model->bench.device;
    int relations = model->shape.relations;
    op_matmul(device, &(struct matmul){model->logits, model->evidence.frequencies,
                                       model->trusts + EVIDENCE_FREQUENCY, count, .n = 1,
                                       .k = relations, .c_stride = EVIDENCE_COUNT});
    op_sparse_mix_backward(
        device, &(struct sparse_mix_backward){model->evidence.rows, model->logits,
                                              model->trusts + EVIDENCE_PAIR, SPARSE_EVIDENCE,
                                              relations, EVIDENCE_COUNT});
}

void graph_model_make_tokens(struct graph_model *model, const struct graph_input *input,
                             struct uploads *uploads)
{
    uploads_add(uploads, model->evidence.frequencies, input->evidence.frequencies,
                model->shape.relations * sizeof(float));
    uploads_add_matrix(uploads, &model->evidence.rows, &input->evidence.rows);
    sage_add_uploads(&model->sage, &input->sampler, uploads);
    device_upload_all(model->bench.device, uploads->pieces, uploads->count);
    sage_forward(&model->sage, &model->bench, model->encoder.tokens);
}

void graph_model_score_tokens(const struct graph_model *model, int count)
{
    const struct workbench *bench = &model->bench;
    encoder_forward(&model->encoder, bench, count);
    linear_forward(bench, model->head, count, model->encoder.vectors, model->logits, OVERWRITE);
    linear_forward(bench, model->trust, count, model->encoder.vectors, model->trusts, OVERWRITE);
    add_evidence(model, count);
}

void graph_model_forward(struct graph_model *model, const struct graph_input *input)
{
    graph_model_make_tokens(model, input, &(struct uploads){0});
    graph_model_score_tokens(model, input->count);
}

void graph_model_back_to_tokens(const struct graph_model *model, int count)
{
    const struct workbench *bench = &model->bench;
    const float *vectors = model->encoder.vectors;
    evidence_backward(model, count);
    linear_backward(bench, model->head, count, vectors, model->logits, model->d_vectors, OVERWRITE);
    linear_backward(bench, model->trust, count, vectors, model->trusts, model->d_vectors, ADD);
    encoder_backward(&model->encoder, bench, count, model->d_vectors);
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

int graph_answer(struct graph_model *model, enum graph_view view, const struct pair *pairs,
                 size_t count, float *vectors, float *logits, struct error *error)
{
    if (graph_score(model, view, pairs, count, vectors, logits, error) < 0)
        return -1;
    return ranking_apply(&model->ranking, &model->timeline, view, pairs, count, logits, error);
}
