#include "kg/text/training/trainer.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "kg/memory.h"
#include "kg/random.h"

enum {
    LOSSES,
    STATE
};

void text_trainer_free(struct text_trainer *trainer)
{
    training_free(&trainer->training);
    pairs_free(&trainer->lessons);
    free(trainer->order);
    free(trainer->ordered);
    free(trainer->targets);
}

static void order_epoch(struct text_trainer *trainer, int64_t epoch)
{
    size_t count = trainer->lessons.count;
    struct random random = random_stream(trainer->schedule.seed, "order", epoch);
    random_order(&random, trainer->order, count);
    for (size_t i = 0; i < count; i++)
        trainer->ordered[i] = trainer->lessons.items[trainer->order[i]];
    trainer->ordered_epoch = epoch;
}

/* Leaves the graph branch's vectors for `count` of the epoch's pairs in the feed. */
static int fetch_vectors(struct text_trainer *trainer, size_t first, int count, struct error *error)
{
    struct graph_feed *feed = &trainer->branch->feed;
    if (trainer->skips_steps) {
        graph_feed_start(feed, VIEW_TRAIN, trainer->ordered + first, count);
    } else if (trainer->fed_epoch != trainer->ordered_epoch) {
        graph_feed_start(feed, VIEW_TRAIN, trainer->ordered, trainer->lessons.count);
        graph_feed_skip(feed, first);
        trainer->fed_epoch = trainer->ordered_epoch;
    }
    return graph_feed_take(feed, count, error);
}

/* A pair's relations share its probability equally. */
static void add_target(const struct pairs *lessons, size_t pair, float *row)
{
    int first = lessons->starts[pair], end = lessons->starts[pair + 1];
    for (int i = first; i < end; i++)
        row[lessons->relations[i]] += 1 / (float)(end - first);
}

static void add_gradient(const struct text_trainer *trainer, size_t first, int step_pairs,
                         const struct tensor *losses)
{
    const struct network *network = trainer->branch->network;
    int pairs = trainer->branch->batch->pairs, relations = network->plan.relations;
    size_t bytes = sizeof(float) * pairs * relations;
    memset(trainer->targets, 0, bytes);
    for (size_t i = 0; i < (size_t)pairs; i++)
        add_target(&trainer->lessons, trainer->order[first + i], trainer->targets + i * relations);
    device_upload(network->device, trainer->device_targets, trainer->targets, bytes);
    op_soft_target_loss(network->device, &(struct soft_target_loss){
                                             network->logits, trainer->device_targets, losses->data,
                                             pairs, relations, 1 / (float)step_pairs});
    network_backward(network);
}

static size_t first_lesson(const struct text_trainer *trainer, int64_t step)
{
    return step % trainer->training.epoch_steps * trainer->schedule.batch;
}

int text_trainer_batch_size(const struct text_trainer *trainer, int64_t step)
{
    size_t left = trainer->lessons.count - first_lesson(trainer, step);
    return (int)MIN((size_t)trainer->schedule.batch, left);
}

int text_trainer_add_gradient(struct text_trainer *trainer, int64_t step,
                              const struct tensor *losses, struct error *error)
{
    struct text_branch *branch = trainer->branch;
    int64_t epoch = step / trainer->training.epoch_steps + 1;
    size_t first = first_lesson(trainer, step);
    int count = text_trainer_batch_size(trainer, step);
    if (epoch != trainer->ordered_epoch)
        order_epoch(trainer, epoch);
    if (fetch_vectors(trainer, first, count, error) < 0)
        return -1;
    for (size_t done = 0; done < (size_t)count; done += branch->batch->pairs) {
        if (prompts_pack(&branch->prompts, trainer->ordered + first + done, count - done,
                         branch->options.tokens, PACK_WHOLE, branch->batch, error) < 0)
            return -1;
        size_t width = branch->network->plan.graph_width;
        network_forward(branch->network, branch->batch,
                        width ? branch->feed.vectors + done * width : NULL);
        add_gradient(trainer, first + done, count, losses);
    }
    return 0;
}

int text_trainer_step(void *argument, int64_t step, struct error *error)
{
    struct text_trainer *trainer = argument;
    struct text_branch *branch = trainer->branch;
    if (text_trainer_add_gradient(trainer, step, &trainer->saved[LOSSES], error) < 0)
        return -1;
    parameters_step(&branch->network->parameters, branch->device, (int)MIN(step + 1, INT32_MAX),
                    trainer->schedule.rate * training_pace(&trainer->training, step), 0);
    return text_trainer_batch_size(trainer, step);
}

/* The head starts by predicting how common each relation is, which saves it many steps. */
static int set_first_values(const struct text_trainer *trainer, struct error *error)
{
    const struct network *network = trainer->branch->network;
    float *bias = trainer->targets;
    for (size_t pair = 0; pair < trainer->lessons.count; pair++)
        add_target(&trainer->lessons, pair, bias);
    for (int r = 0; r < network->plan.relations; r++)
        bias[r] = logf((bias[r] + 0.5f) / (float)trainer->lessons.count);
    device_upload(network->device, network->parameters.values + network->bias, bias,
                  network->plan.relations * sizeof *bias);
    return parameters_randomise(&network->parameters, network->device, trainer->schedule.seed,
                                error);
}

static int allocate(struct text_trainer *trainer, struct error *error)
{
    struct device *device = trainer->branch->device;
    const struct parameters *parameters = &trainer->branch->network->parameters;
    size_t targets = (size_t)trainer->schedule.batch * trainer->branch->labels.relations.count;
    trainer->saved[LOSSES] = tensor_new(device, "losses", BATCH_MOST_PAIRS, 0);
    parameters_state(parameters, &trainer->saved[STATE]);
    trainer->device_targets = DEVICE_NEW(device, float, targets);
    trainer->targets = NEW(float, targets, error);
    trainer->order = NEW(int32_t, trainer->lessons.count, error);
    trainer->ordered = NEW(struct pair, trainer->lessons.count, error);
    return trainer->targets && trainer->order && trainer->ordered ? 0 : -1;
}

/* A graph branch that could see a lesson would give its answer away, as it never will a query's. */
static int choose_lessons(struct text_trainer *trainer, const struct dataset *dataset,
                          struct error *error)
{
    if (!trainer->branch->graph)
        return pairs_of_triples(&trainer->lessons, &dataset->splits[SPLIT_TRAIN], error);
    struct triples hidden;
    if (graph_lessons(dataset, &hidden, error) < 0)
        return -1;
    int status = pairs_of_triples(&trainer->lessons, &hidden, error);
    free(hidden.items);
    return status;
}

int text_trainer_start(struct text_trainer *trainer, struct text_branch *branch,
                       const struct text_schedule *schedule, const struct dataset *dataset,
                       struct checkpoint *checkpoint, json_object *settings, struct error *error)
{
    trainer->branch = branch;
    trainer->schedule = *schedule;
    if (choose_lessons(trainer, dataset, error) < 0)
        return -1;
    pairs_thin(&trainer->lessons, schedule->pairs);
    if (allocate(trainer, error) < 0)
        return -1;
    trainer->training =
        (struct training){.checkpoint = checkpoint,
                          .contents = {"text", settings, branch->device, trainer->saved,
                                       COUNT_OF(trainer->saved), branch->version},
                          .epochs = schedule->epochs,
                          .epoch_steps = howmany((int64_t)trainer->lessons.count, schedule->batch),
                          .losses = &trainer->saved[LOSSES],
                          .trainer = trainer,
                          .step = text_trainer_step};
    int resumed = training_resume(&trainer->training, error);
    return resumed == 0 ? set_first_values(trainer, error) : resumed;
}
