#include "kg/complex/model.h"

#include "kg/compute.h"
#include "kg/memory.h"

enum {
    MAX_SCORES = 64 << 20
};

static const double INITIAL_SCALE = 1e-3;

void complex_model_allocate(struct complex_model *model, struct device *device, int rank)
{
    model->device = device;
    model->rank = rank;
    model->entities = tensor_new(device, "entity", model->labels.entities.count, 2 * (size_t)rank);
    model->relations =
        tensor_new(device, "relation", 2 * (size_t)model->labels.relations.count, 2 * (size_t)rank);
}

int complex_model_randomise(struct complex_model *model, int seed, struct error *error)
{
    if (tensor_randomise(model->device, &model->entities, seed, INITIAL_SCALE, error) < 0)
        return -1;
    return tensor_randomise(model->device, &model->relations, seed, INITIAL_SCALE, error);
}

void complex_model_free(struct complex_model *model)
{
    device_free(model->device, model->entities.data);
    device_free(model->device, model->relations.data);
    model_labels_free(&model->labels);
    json_object_put(model->settings);
    prior_free(&model->prior);
}

int complex_model_save(const struct complex_model *model, const char *folder, json_object *settings,
                       struct error *error)
{
    const struct tensor tensors[] = {model->entities, model->relations};
    struct model_contents contents = {"complex", &model->labels,    settings,    model->device,
                                      tensors,   COUNT_OF(tensors), .version = 1};
    if (model_folder_save(folder, &contents, error) < 0)
        return -1;
    return prior_save(&model->prior, model->labels.relations.count, folder, error);
}

int complex_model_load(struct complex_model *model, struct device *device, const char *folder,
                       struct error *error)
{
    AUTO_SAFETENSORS struct safetensors *file =
        model_folder_open(folder, "complex", &model->labels, &model->settings, error);
    struct stored_tensor entities;
    if (!file || safetensors_find(file, "entity", &entities, error) < 0)
        return -1;
    int64_t rank = entities.shape[1] / 2;
    if (rank < 1 || rank > COMPLEX_MAX_RANK)
        return fail(error, "the model in %s has rank %lld; the limit is %d", folder,
                    (long long)rank, COMPLEX_MAX_RANK);
    complex_model_allocate(model, device, (int)rank);
    const struct tensor tensors[] = {model->entities, model->relations};
    if (safetensors_load(file, device, tensors, COUNT_OF(tensors), error) < 0)
        return -1;
    return prior_load(&model->prior, model->labels.relations.count, folder, error);
}

int complex_rows_at_once(const struct complex_model *model, int wanted)
{
    int most = 1 + MAX_SCORES / model->labels.entities.count;
    int parts = (wanted + most - 1) / most;
    return (wanted + parts - 1) / parts;
}

void complex_make_queries(const struct complex_model *model, const int32_t *subjects,
                          const int32_t *relations, int count, float *queries)
{
    op_complex_product(model->device, &(struct complex_product){
                                          model->entities.data, model->relations.data, subjects,
                                          relations, queries, count, model->rank, false});
}

void complex_score(const struct complex_model *model, const float *queries, int count,
                   const float *candidates, int candidate_count, float *scores)
{
    op_matmul(model->device, &(struct matmul){.a = queries,
                                              .b = candidates,
                                              .c = scores,
                                              .m = count,
                                              .n = candidate_count,
                                              .k = 2 * model->rank,
                                              .transpose_b = true});
}

/* Re(s r conj(o)) is the dot product of r with o conj(s). */
static void add_direction(const struct complex_model *model, const int32_t *from, const int32_t *to,
                          int count, const float *relations, float *products, float *scores)
{
    const float *entities = model->entities.data;
    op_complex_product(model->device,
                       &(struct complex_product){entities, entities, to, from, products, count,
                                                 model->rank, true});
    op_matmul(model->device, &(struct matmul){.a = products,
                                              .b = relations,
                                              .c = scores,
                                              .m = count,
                                              .n = model->labels.relations.count,
                                              .k = 2 * model->rank,
                                              .transpose_b = true,
                                              .accumulate = true,
                                              .scale = 0.5f});
}

int complex_score_pairs(const struct complex_model *model, const struct pair *pairs, int count,
                        float *scores, struct error *error)
{
    struct device *device = model->device;
    size_t relations = model->labels.relations.count, width = model->relations.columns;
    AUTO_FREE int32_t *ends = NEW(int32_t, 2 * (size_t)count, error);
    if (!ends)
        return -1;
    for (int i = 0; i < count; i++) {
        ends[i] = pairs[i].subject;
        ends[count + i] = pairs[i].object;
    }
    int32_t *subjects = device_clone(device, ends, 2 * (size_t)count, sizeof *ends);
    float *products = DEVICE_NEW(device, float, count *width);
    float *sums = DEVICE_NEW(device, float, count *relations);
    add_direction(model, subjects, subjects + count, count, model->relations.data, products, sums);
    add_direction(model, subjects + count, subjects, count,
                  model->relations.data + relations * width, products, sums);
    device_download(device, scores, sums, count * relations * sizeof *scores);
    device_free(device, sums);
    device_free(device, products);
    device_free(device, subjects);
    prior_add(&model->prior, scores, count, (int)relations);
    return compute_check(device, error);
}
