#include "kg/graph/trainer.h"

#include <sys/param.h>

#include "kg/graph/exercise.h"
#include "kg/memory.h"

static size_t target_count(const struct graph_model *model)
{
    return (size_t)model->shape.batch * model->shape.relations;
}

static size_t most_targets(const struct graph_shape *shape)
{
    return (size_t)shape->batch * MIN(shape->relations, EXERCISE_MOST_TARGETS);
}

/* Moves the shares that are not zero to a new row of the targets. */
static void add_targets(struct graph_batch *batch, int relations)
{
    struct sparse_matrix *targets = &batch->targets;
    int32_t end = targets->starts[targets->rows];
    for (int r = 0; r < relations; r++) {
        if (batch->shares[r] > 0)
            targets->entries[end++] = (struct sparse_entry){r, batch->shares[r]};
        batch->shares[r] = 0;
    }
    targets->starts[++targets->rows] = end;
}

static void draw_batch(const struct graph_trainer *trainer, int64_t step, struct graph_batch *batch)
{
    const struct graph_model *model = trainer->model;
    struct random random = random_stream(trainer->schedule.seed, "exercise", step);
    struct exercise exercise = exercise_draw(&model->timeline, &random);
    batch->targets.rows = 0;
    for (int i = 0; i < model->shape.batch; i++) {
        batch->pairs[i] = exercise_draw_pair(&model->timeline, &exercise, &random, batch->shares);
        add_targets(batch, model->shape.relations);
    }
    struct sampling sampling = {exercise.past, random_bits(&random), trainer->schedule.dropout};
    graph_input_draw(&batch->input, &sampling, batch->pairs, model->shape.batch);
}

static const struct graph_batch *batch_of(struct graph_trainer *trainer, int64_t step)
{
    if (step >= trainer->drawn_end) {
#pragma omp parallel for num_threads(trainer->batch_count)
        for (int i = 0; i < trainer->batch_count; i++)
            draw_batch(trainer, step + i, &trainer->batches[i]);
        trainer->drawn_end = step + trainer->batch_count;
    }
    return &trainer->batches[step - (trainer->drawn_end - trainer->batch_count)];
}

/* From the tokens to the loss, and back to their gradient. */
static void queue_from_tokens(void *context)
{
    const struct graph_trainer *trainer = context;
    const struct graph_model *model = trainer->model;
    struct device *device = model->bench.device;
    int count = model->shape.batch, relations = model->shape.relations;
    graph_model_score_tokens(model, count);
    device_zero(device, trainer->targets, target_count(model) * sizeof *trainer->targets);
    op_sparse_mix(device, &(struct sparse_mix){.matrix = trainer->sparse_targets,
                                               .output = trainer->targets,
                                               .group = 1,
                                               .width = relations});
    op_soft_target_loss(device, &(struct soft_target_loss){model->logits, trainer->targets,
                                                           trainer->state[STATE_LOSSES].data, count,
                                                           relations, 1 / (float)count});
    graph_model_back_to_tokens(model, count);
}

static int take_step(void *context, int64_t step, struct error *error)
{
    (void)error;
    struct graph_trainer *trainer = context;
    const struct graph_schedule *schedule = &trainer->schedule;
    struct graph_model *model = trainer->model;
    struct device *device = model->bench.device;
    const struct graph_batch *batch = batch_of(trainer, step);
    struct uploads uploads = {0};
    uploads_add_matrix(&uploads, &trainer->sparse_targets, &batch->targets);
    graph_model_make_tokens(model, &batch->input, &uploads);
    device_replay(device, &trainer->from_tokens, queue_from_tokens, trainer);
    float *d_inputs = sage_backward(&model->sage, &model->bench, model->encoder.d_tokens);

    double pace = training_pace(&trainer->training, step);
    parameters_step(&model->bench.parameters, device, (int)MIN(step + 1, INT32_MAX),
                    pace * schedule->rate, schedule->decay);
    op_sparse_adagrad(device,
                      &(struct sparse_adagrad){.values = trainer->state[STATE_ENTITIES].data,
                                               .sums = trainer->state[STATE_ENTITY_SUMS].data,
                                               .rows = model->sage.input_rows,
                                               .gradients = d_inputs,
                                               .claims = trainer->claims,
                                               .count = sage_input_count(&model->sage),
                                               .width = model->shape.width,
                                               .rate = (float)(pace * schedule->entity_rate)});
    return model->shape.batch;
}

/* Samples are left out: their arrays are made for the worst case, and mostly stay untouched. */
static int check_room(const struct graph_model *model, struct error *error)
{
    if (device_kind(model->bench.device) != DEVICE_CPU)
        return 0;
    size_t floats = 2 * target_count(model) + 2 * tensor_count(&model->sage.embeddings) +
                    4 * model->bench.parameters.floats;
    return memory_check_room(floats * sizeof(float), "--batch or --width", error);
}

static int start_batches(struct graph_trainer *trainer, struct error *error)
{
    const struct graph_model *model = trainer->model;
    const struct graph_shape *shape = &model->shape;
    trainer->batch_count = MIN(device_threads(model->bench.device), GRAPH_MOST_DRAWN);
    if (check_room(model, error) < 0)
        return -1;
    for (int i = 0; i < trainer->batch_count; i++) {
        struct graph_batch *batch = &trainer->batches[i];
        if (!(batch->targets.starts = NEW(int32_t, shape->batch + 1, error)) ||
            !(batch->targets.entries = NEW(struct sparse_entry, most_targets(shape), error)) ||
            !(batch->shares = NEW(float, shape->relations, error)) ||
            !(batch->pairs = NEW(struct pair, shape->batch, error)) ||
            graph_input_start(&batch->input, shape, &model->timeline, model->domains, error) < 0)
            return -1;
    }
    return 0;
}

static void allocate(struct graph_trainer *trainer)
{
    const struct graph_model *model = trainer->model;
    const struct tensor *entities = &model->sage.embeddings;
    struct device *device = model->bench.device;
    struct tensor *state = trainer->state;
    state[STATE_LOSSES] = tensor_new(device, "losses", model->shape.batch, 0);
    parameters_state(&model->bench.parameters, &state[STATE_VALUES]);
    state[STATE_ENTITIES] = *entities;
    state[STATE_ENTITY_SUMS] = tensor_new(device, "entity_sums", entities->rows, entities->columns);
    trainer->claims = DEVICE_NEW(device, int32_t, entities->rows);
    trainer->sparse_targets.starts = DEVICE_NEW(device, int32_t, model->shape.batch + 1);
    trainer->sparse_targets.entries =
        DEVICE_NEW(device, struct sparse_entry, most_targets(&model->shape));
    trainer->targets = DEVICE_NEW(device, float, target_count(model));
}

/* Entities begin at zero, so that one which is seldom met is known by its edges alone. */
int graph_trainer_start(struct graph_trainer *trainer, struct graph_model *model,
                        const struct graph_schedule *schedule, struct checkpoint *checkpoint,
                        struct error *error)
{
    struct device *device = model->bench.device;
    trainer->model = model;
    trainer->schedule = *schedule;
    trainer->training = (struct training){
        .checkpoint = checkpoint,
        .contents = {"graph", model->settings, device, trainer->state, STATE_COUNT, .version = 1},
        .epochs = schedule->epochs,
        .epoch_steps = howmany(model->timeline.ends[SPLIT_TRAIN], model->shape.batch),
        .losses = &trainer->state[STATE_LOSSES],
        .trainer = trainer,
        .step = take_step};
    allocate(trainer);
    if (start_batches(trainer, error) < 0)
        return -1;
    int resumed = training_resume(&trainer->training, error);
    return resumed ? resumed
                   : parameters_randomise(&model->bench.parameters, device, schedule->seed, error);
}

/* Entities that training never met end with the stranger's row, for use with newer triples. */
int graph_trainer_run(struct graph_trainer *trainer, struct error *error)
{
    const struct graph_model *model = trainer->model;
    struct past trained = timeline_view(&model->timeline, VIEW_VALID);
    float *rows = model->sage.embeddings.data;
    size_t width = model->shape.width;
    if (training_run(&trainer->training, error) < 0)
        return -1;
    for (int32_t entity = 0; entity < model->shape.entities; entity++)
        if (edges_of_entity(&model->timeline, trained, entity).count == 0)
            device_copy(model->bench.device, rows + entity * width,
                        rows + model->shape.entities * width, width * sizeof *rows);
    return 0;
}

void graph_trainer_free(struct graph_trainer *trainer)
{
    training_free(&trainer->training);
    for (int i = 0; i < trainer->batch_count; i++) {
        graph_input_free(&trainer->batches[i].input);
        free(trainer->batches[i].pairs);
        free(trainer->batches[i].targets.starts);
        free(trainer->batches[i].targets.entries);
        free(trainer->batches[i].shares);
    }
}
