#include "kg/complex/feed.h"

#include "kg/memory.h"
#include "kg/random.h"

static int64_t epoch_size(const struct complex_feed *feed)
{
    return 2 * (int64_t)feed->triples->count;
}

static size_t step_indices(const struct complex_feed *feed)
{
    return 3 * (size_t)feed->batch + feed->negatives;
}

static int batch_size(const struct complex_feed *feed, int64_t step)
{
    int64_t left = epoch_size(feed) - step % feed->epoch_steps * feed->batch;
    return left < feed->batch ? (int)left : feed->batch;
}

int complex_feed_start(struct complex_feed *feed, struct error *error)
{
    if (feed->batch > epoch_size(feed))
        feed->batch = (int)epoch_size(feed);
    feed->epoch_steps = (epoch_size(feed) + feed->batch - 1) / feed->batch;
    feed->ordered_epoch = -1;
    feed->order = NEW(int32_t, epoch_size(feed), error);
    feed->indices = NEW(int32_t, step_indices(feed), error);
    feed->device_indices = DEVICE_NEW(feed->device, int32_t, step_indices(feed));
    return feed->order && feed->indices ? 0 : -1;
}

void complex_feed_free(struct complex_feed *feed)
{
    free(feed->order);
    free(feed->indices);
}

static void write_batch(const struct complex_feed *feed, int64_t step, int32_t *subjects)
{
    int count = batch_size(feed, step);
    int32_t *objects = subjects + count, *negatives = objects + count;
    int32_t *relations = negatives + feed->negatives;
    const int32_t *order = feed->order + step % feed->epoch_steps * feed->batch;
    for (int i = 0; i < count; i++) {
        const struct triple *triple = &feed->triples->items[order[i] / 2];
        int reciprocal = order[i] % 2;
        int32_t ends[2] = {triple->subject, triple->object};
        subjects[i] = ends[reciprocal];
        objects[i] = ends[1 - reciprocal];
        relations[i] = triple->relation + reciprocal * feed->relations;
    }
    struct random random = random_stream(feed->seed, "negatives", step);
    for (int i = 0; i < feed->negatives; i++)
        negatives[i] = (int32_t)random_below(&random, feed->entities);
}

struct complex_batch complex_feed_batch(struct complex_feed *feed, int64_t step)
{
    int64_t epoch = step / feed->epoch_steps;
    if (epoch != feed->ordered_epoch) {
        struct random random = random_stream(feed->seed, "order", epoch);
        random_order(&random, feed->order, epoch_size(feed));
        feed->ordered_epoch = epoch;
    }
    write_batch(feed, step, feed->indices);
    device_upload(feed->device, feed->device_indices, feed->indices,
                  step_indices(feed) * sizeof *feed->indices);
    struct complex_batch batch = {.subjects = feed->device_indices,
                                  .count = batch_size(feed, step)};
    batch.objects = batch.subjects + batch.count;
    batch.negatives = batch.objects + batch.count;
    batch.relations = batch.negatives + feed->negatives;
    return batch;
}
