#include "kg/text/graph_feed.h"

#include <string.h>
#include <sys/param.h>

#include "kg/memory.h"

int graph_feed_open(struct graph_feed *feed, struct graph_branch *branch, int most_taken,
                    struct error *error)
{
    *feed = (struct graph_feed){.branch = branch};
    if (!branch)
        return 0;
    feed->answer = NEW(float, graph_answer_floats(&branch->identity, GRAPH_BATCH), error);
    feed->vectors = NEW(float, (size_t)most_taken * branch->identity.width, error);
    feed->logits = NEW(float, (size_t)most_taken * branch->identity.relations, error);
    return feed->answer && feed->vectors && feed->logits ? 0 : -1;
}

void graph_feed_free(struct graph_feed *feed)
{
    free(feed->answer);
    free(feed->vectors);
    free(feed->logits);
}

void graph_feed_start(struct graph_feed *feed, enum graph_view view, const struct pair *pairs,
                      size_t count)
{
    feed->view = view;
    feed->pairs = pairs;
    feed->count = count;
    feed->asked = feed->heard = feed->taken = 0;
}

void graph_feed_skip(struct graph_feed *feed, size_t count)
{
    feed->taken = count;
    feed->asked = feed->heard = count - count % GRAPH_BATCH;
}

static int batch_from(const struct graph_feed *feed, size_t first)
{
    return (int)MIN((size_t)GRAPH_BATCH, feed->count - first);
}

static int hear_next(struct graph_feed *feed, struct error *error)
{
    struct graph_branch *branch = feed->branch;
    while (feed->asked < MIN(feed->count, feed->heard + (size_t)branch->depth * GRAPH_BATCH)) {
        int count = batch_from(feed, feed->asked);
        if (branch->ask(branch, feed->view, feed->pairs + feed->asked, count, error) < 0)
            return -1;
        feed->asked += count;
    }
    int count = batch_from(feed, feed->heard);
    feed->heard += count;
    return branch->hear(branch, count, feed->answer, error);
}

int graph_feed_take(struct graph_feed *feed, int count, struct error *error)
{
    if (feed->branch && feed->branch->check && feed->branch->check(feed->branch, error) < 0)
        return -1;
    for (size_t i = 0; feed->branch && i < (size_t)count; i++, feed->taken++) {
        if (feed->taken >= feed->heard && hear_next(feed, error) < 0)
            return -1;
        size_t width = feed->branch->identity.width, relations = feed->branch->identity.relations;
        size_t row = feed->taken % GRAPH_BATCH;
        const float *logits = feed->answer + batch_from(feed, feed->taken - row) * width;
        memcpy(feed->vectors + i * width, feed->answer + row * width, width * sizeof(float));
        memcpy(feed->logits + i * relations, logits + row * relations, relations * sizeof(float));
    }
    return 0;
}
