#include "kg/graph/trainer.h"

#include <string.h>
#include <sys/param.h>

#include "kg/graph/exercise.h"
#include "kg/memory.h"

static struct sampling draw_batch(const struct graph_trainer *trainer, int64_t step)
{
    const struct graph_model *model = trainer->model;
    size_t relations = model->shape.relations,
           bytes = sizeof(float) * model->shape.batch * relations;
    struct random random = random_stream(trainer->schedule.seed, "exercise", step);
    struct exercise exercise = exercise_draw(&model->timeline, &random);
    memset(trainer->host_targets, 0, bytes);
    for (int i = 0; i < model->shape.batch; i++)
        trainer->pairs[i] = exercise_draw_pair(&model->timeline, &exercise, &random,
                                               trainer->host_targets + i * relations);
    device_upload(model->bench.device, trainer->targets, trainer->host_targets, bytes);
    return (struct sampling){exercise.past, random_bits(&random), trainer->schedule.dropout};
}

static int take_step(void *context, int64_t step, struct error *error)
{
    (void)error;
    const struct graph_trainer *trainer = context;
    const struct graph_schedule *schedule = &trainer->schedule;
    struct graph_model *model = trainer->model;
    struct device *device = model->bench.device;
    int count = model->shape.batch;
    struct sampling sampling = draw_batch(trainer, step);
    graph_model_forward(model, &sampling, trainer->pairs, count);
    op_soft_target_loss(device,
                        &(struct soft_target_loss){model->logits, trainer->targets,
                                                   trainer->state[STATE_LOSSES].data, count,
                                                   model->shape.relations, 1 / (float)count});
    float *d_inputs = graph_model_backward(model, count);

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
    return count;
}

static int allocate(struct graph_trainer *trainer, struct error *error)
{
    const struct graph_model *model = trainer->model;
    const struct parameters *parameters = &model->bench.parameters;
    const struct tensor *entities = &model->sage.embeddings;
    struct device *device = model->bench.device;
    size_t targets = (size_t)model->shape.batch * model->shape.relations;
    struct tensor *state = trainer->state;
    state[STATE_LOSSES] = tensor_new(device, "losses", model->shape.batch, 0);
    state[STATE_VALUES] = (struct tensor){"values", parameters->values, .rows = parameters->floats};
    state[STATE_MEANS] = (struct tensor){"means", parameters->means, .rows = parameters->floats};
    state[STATE_VARIANCES] =
        (struct tensor){"variances", parameters->variances, .rows = parameters->floats};
    state[STATE_ENTITIES] = *entities;
    state[STATE_ENTITY_SUMS] = tensor_new(device, "entity_sums", entities->rows, entities->columns);
    trainer->claims = DEVICE_NEW(device, int32_t, entities->rows);
    trainer->targets = DEVICE_NEW(device, float, targets);
    trainer->host_targets = NEW(float, targets, error);
    trainer->pairs = NEW(struct pair, model->shape.batch, error);
    return trainer->host_targets && trainer->pairs ? 0 : -1;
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
        .contents = {"graph", model->settings, device, trainer->state, STATE_COUNT},
        .epochs = schedule->epochs,
        .epoch_steps = howmany(model->timeline.ends[SPLIT_TRAIN], model->shape.batch),
        .losses = &trainer->state[STATE_LOSSES],
        .trainer = trainer,
        .step = take_step};
    if (allocate(trainer, error) < 0)
        return -1;
    int resumed = training_resume(&trainer->training, error);
    return resumed ? resumed
                   : parameters_randomise(&model->bench.parameters, device, schedule->seed, error);
}

void graph_trainer_free(struct graph_trainer *trainer)
{
    training_free(&trainer->training);
    free(trainer->pairs);
    free(trainer->host_targets);
}
