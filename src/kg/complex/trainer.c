#include "kg/complex/trainer.h"

#include <math.h>
#include <string.h>

#include "kg/memory.h"

static struct contrast contrast_with_all(const struct complex_trainer *trainer,
                                         const struct complex_batch *batch)
{
    const struct complex_model *model = trainer->model;
    return (struct contrast){.queries = trainer->queries,
                             .table = model->entities.data,
                             .targets = batch->objects,
                             .losses = trainer->losses.data,
                             .d_queries = trainer->d_queries,
                             .d_table = trainer->d_entities,
                             .count = batch->count,
                             .table_rows = model->labels.entities.count,
                             .width = 2 * model->rank,
                             .at_once = complex_rows_at_once(model, trainer->feed.batch),
                             .scale = 1.0f / (float)batch->count,
                             .bf16 = trainer->settings.bf16,
                             .scratch = trainer->scores};
}

static void contrast_with_sample(const struct complex_trainer *trainer,
                                 const struct complex_batch *batch)
{
    const struct complex_model *model = trainer->model;
    int negatives = trainer->settings.negatives, width = 2 * model->rank;
    op_gather_rows(model->device, &(struct gather_rows){model->entities.data, batch->negatives,
                                                        trainer->negatives, negatives, width});
    complex_score(model, trainer->queries, batch->count, trainer->negatives, negatives,
                  trainer->scores);
    op_sampled_softmax_loss(model->device,
                            &(struct sampled_softmax_loss){
                                .scores = trainer->scores,
                                .queries = trainer->queries,
                                .table = model->entities.data,
                                .targets = batch->objects,
                                .samples = batch->negatives,
                                .d_targets = trainer->pulls,
                                .losses = trainer->losses.data,
                                .rows = batch->count,
                                .columns = negatives,
                                .width = width,
                                .offset = logf((float)model->entities.rows / (float)negatives),
                                .scale = 1.0f / (float)batch->count,
                            });
    op_matmul(model->device,
              &(struct matmul){trainer->scores, trainer->negatives, trainer->d_queries,
                               batch->count, width, .k = negatives});
    op_matmul(model->device, &(struct matmul){trainer->scores, trainer->queries,
                                              trainer->d_rows + 2 * (size_t)batch->count * width,
                                              negatives, width, batch->count, .transpose_a = true});
}

static void query_backward(const struct complex_trainer *trainer, const struct complex_batch *batch)
{
    const struct complex_model *model = trainer->model;
    op_complex_backward(model->device,
                        &(struct complex_backward){
                            .entities = model->entities.data,
                            .relations = model->relations.data,
                            .subjects = batch->subjects,
                            .relation_rows = batch->relations,
                            .objects = batch->objects,
                            .d_queries = trainer->d_queries,
                            .pulls = trainer->pulls,
                            .d_subjects = trainer->d_rows,
                            .d_relations = trainer->d_relations,
                            .d_objects = trainer->d_rows + batch->count * model->entities.columns,
                            .losses = trainer->losses.data,
                            .count = batch->count,
                            .rank = model->rank,
                            .penalty = (float)trainer->settings.penalty,
                            .scale = 1.0f / (float)batch->count,
                        });
}

static void update(const struct complex_trainer *trainer, const struct complex_batch *batch)
{
    const struct complex_model *model = trainer->model;
    struct device *device = model->device;
    int width = 2 * model->rank, rows = 2 * batch->count + trainer->settings.negatives;
    float rate = (float)trainer->settings.rate;
    op_sparse_adagrad(device,
                      &(struct sparse_adagrad){model->relations.data, trainer->relation_sums.data,
                                               batch->relations, trainer->d_relations,
                                               trainer->claims, batch->count, width, rate});
    if (trainer->settings.negatives) {
        op_sparse_adagrad(device,
                          &(struct sparse_adagrad){model->entities.data, trainer->entity_sums.data,
                                                   batch->subjects, trainer->d_rows,
                                                   trainer->claims, rows, width, rate});
        return;
    }
    op_scatter_add_rows(device, &(struct scatter_add_rows){trainer->d_entities, batch->subjects,
                                                           trainer->d_rows, rows, width});
    op_adagrad(device,
               &(struct adagrad){model->entities.data, trainer->entity_sums.data,
                                 trainer->d_entities, tensor_count(&model->entities), rate});
}

static void queue_step(void *context)
{
    const struct complex_trainer *trainer = context;
    const struct complex_batch *batch = &trainer->batch;
    complex_make_queries(trainer->model, batch->subjects, batch->relations, batch->count,
                         trainer->queries);
    if (trainer->settings.negatives) {
        contrast_with_sample(trainer, batch);
    } else {
        struct contrast contrast = contrast_with_all(trainer, batch);
        op_contrast(trainer->model->device, &contrast);
    }
    query_backward(trainer, batch);
    update(trainer, batch);
}

static int take_step(void *context, int64_t step, struct error *error)
{
    (void)error;
    struct complex_trainer *trainer = context;
    trainer->batch = complex_feed_batch(&trainer->feed, step);
    bool is_full = trainer->batch.count == trainer->feed.batch;
    device_replay(trainer->model->device, is_full ? &trainer->full_step : &trainer->short_step,
                  queue_step, trainer);
    return trainer->batch.count;
}

static float *new_floats(const struct complex_trainer *trainer, size_t rows, size_t columns)
{
    return device_alloc(trainer->model->device, rows, columns * sizeof(float));
}

static void allocate(struct complex_trainer *trainer)
{
    const struct complex_model *model = trainer->model;
    size_t batch = trainer->feed.batch, negatives = trainer->settings.negatives;
    size_t entities = model->entities.rows, relations = model->relations.rows;
    size_t width = model->entities.columns;
    trainer->entity_sums = tensor_new(model->device, "entity_sums", entities, width);
    trainer->relation_sums = tensor_new(model->device, "relation_sums", relations, width);
    trainer->losses = tensor_new(model->device, "losses", batch, 0);
    trainer->queries = new_floats(trainer, batch, width);
    trainer->d_queries = new_floats(trainer, batch, width);
    trainer->d_relations = new_floats(trainer, batch, width);
    trainer->d_rows = new_floats(trainer, 2 * batch + negatives, width);
    trainer->claims =
        DEVICE_NEW(model->device, int32_t, entities > relations ? entities : relations);
    if (negatives) {
        trainer->scores = new_floats(trainer, batch, negatives);
        trainer->negatives = new_floats(trainer, negatives, width);
        trainer->pulls = new_floats(trainer, batch, 1);
    } else {
        struct contrast largest =
            contrast_with_all(trainer, &(struct complex_batch){.count = (int)batch});
        trainer->scores = device_alloc(model->device, contrast_scratch_bytes(&largest), 1);
        trainer->d_entities = new_floats(trainer, entities, width);
    }
}

int complex_trainer_start(struct complex_trainer *trainer, struct complex_model *model,
                          const struct complex_settings *settings, const struct triples *triples,
                          struct training *training, struct error *error)
{
    trainer->model = model;
    trainer->settings = *settings;
    trainer->feed = (struct complex_feed){.device = model->device,
                                          .triples = triples,
                                          .entities = model->labels.entities.count,
                                          .relations = model->labels.relations.count,
                                          .batch = settings->batch,
                                          .negatives = settings->negatives,
                                          .seed = settings->seed};
    if (complex_feed_start(&trainer->feed, error) < 0)
        return -1;
    allocate(trainer);
    if (device_kind(model->device) == DEVICE_CPU &&
        memory_check_room(device_bytes(model->device), "--rank, --batch or --negatives", error) < 0)
        return -1;
    const struct tensor saved[] = {model->entities, model->relations, trainer->entity_sums,
                                   trainer->relation_sums, trainer->losses};
    _Static_assert(sizeof saved == sizeof trainer->saved, "all are copied");
    memcpy(trainer->saved, saved, sizeof saved);

    training->contents.name = "complex";
    training->contents.device = model->device;
    training->contents.tensors = trainer->saved;
    training->contents.count = COUNT_OF(saved);
    training->epochs = settings->epochs;
    training->most_steps = settings->steps;
    training->epoch_steps = trainer->feed.epoch_steps;
    training->losses = &trainer->losses;
    training->trainer = trainer;
    training->step = take_step;
    return 0;
}

void complex_trainer_free(struct complex_trainer *trainer)
{
    complex_feed_free(&trainer->feed);
}
