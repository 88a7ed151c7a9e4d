#include "kg/complex/prior.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#include "kg/memory.h"
#include "lib/base/text.h"

enum {
    FORMAT_VERSION = 1
};

#define PRIOR_FILE "%s/prior.safetensors"

/* Of those that do equally well, the first is taken. */
static const int32_t weight_percents[] = {100, 50, 150, 25, 200, 300, 0, 400, 600};

int prior_count(struct prior *prior, const struct triples *train, int relations,
                struct error *error)
{
    *prior = (struct prior){NEW(int32_t, relations, error), weight_percents[0]};
    if (!prior->counts)
        return -1;
    for (size_t i = 0; i < train->count; i++)
        prior->counts[train->items[i].relation]++;
    return 0;
}

int prior_fit(struct prior *prior, const struct pair_questions *questions, const float *scores,
              struct error *error)
{
    size_t pairs = questions->truth.count, floats = pairs * questions->relations;
    AUTO_FREE float *tried = NEW(float, floats, error);
    if (!tried)
        return -1;
    double best_ndcg = 0;
    for (size_t i = 0; i < COUNT_OF(weight_percents); i++) {
        AUTO_JSON json_object *report = json_object_new_object();
        memcpy(tried, scores, floats * sizeof *tried);
        prior_add(&(struct prior){prior->counts, weight_percents[i]}, tried, pairs,
                  questions->relations);
        if (pair_metrics_measure(questions, tried, NULL, report, error) < 0)
            return -1;
        if (json_real(report, "ndcg") > best_ndcg) {
            best_ndcg = json_real(report, "ndcg");
            prior->weight_percent = weight_percents[i];
        }
    }
    return 0;
}

void prior_free(struct prior *prior)
{
    free(prior->counts);
    *prior = (struct prior){0};
}

/* A relation of the mean frequency gains nothing. */
void prior_add(const struct prior *prior, float *scores, size_t pairs, int relations)
{
    if (!prior->counts)
        return;
    double mean = 0;
    for (int r = 0; r < relations; r++)
        mean += (prior->counts[r] + 1.0) / relations;
    for (int r = 0; r < relations; r++) {
        float gain = (float)(prior->weight_percent / 100.0 * log((prior->counts[r] + 1.0) / mean));
        for (size_t pair = 0; pair < pairs; pair++)
            scores[pair * relations + r] += gain;
    }
}

int prior_save(const struct prior *prior, int relations, const char *folder, struct error *error)
{
    const int32_t version = FORMAT_VERSION;
    const struct integer_table tables[] = {
        {"counts", prior->counts, relations, 1},
        {"version", &version, 1, 1},
        {"weight_percent", &prior->weight_percent, 1, 1},
    };
    AUTO_FREE char *path = text_format(PRIOR_FILE, folder);
    return path ? safetensors_save_integers(path, tables, COUNT_OF(tables), error)
                : fail_memory(error);
}

int prior_load(struct prior *prior, int relations, const char *folder, struct error *error)
{
    AUTO_FREE char *path = text_format(PRIOR_FILE, folder);
    if (!path)
        return fail_memory(error);
    AUTO_SAFETENSORS struct safetensors *file = safetensors_open(path, error);
    if (!file)
        return error->code == ENOENT ? 0 : -1;
    AUTO_FREE int32_t *version = safetensors_integers(file, "version", 1, error);
    if (!version)
        return -1;
    if (*version != FORMAT_VERSION)
        return fail(error, "%s has format version %d, and this eros-kg reads version %d", path,
                    *version, FORMAT_VERSION);
    AUTO_FREE int32_t *percent = safetensors_integers(file, "weight_percent", 1, error);
    if (!percent || !(prior->counts = safetensors_integers(file, "counts", relations, error)))
        return -1;
    prior->weight_percent = *percent;
    for (int r = 0; r < relations; r++)
        if (prior->counts[r] < 0)
            return fail(error, "%s is damaged", path);
    return 0;
}
