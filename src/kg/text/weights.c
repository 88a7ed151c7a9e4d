#include "kg/text/weights.h"

#include <sys/param.h>

#include "kg/compute.h"
#include "kg/text/shards.h"
#include "lib/base/text.h"

struct projection projection_of(const struct decoder_config *config, int index)
{
    int hidden = config->hidden, inner = config->intermediate;
    int queries = config->heads * config->head_size, keys = config->key_heads * config->head_size;
    const struct projection all[PROJECTION_COUNT] = {
        {"self_attn", "q_proj", STACK_QKV, 0, queries, hidden},
        {"self_attn", "k_proj", STACK_QKV, queries, keys, hidden},
        {"self_attn", "v_proj", STACK_QKV, queries + keys, keys, hidden},
        {"self_attn", "o_proj", STACK_OUT, 0, hidden, queries},
        {"mlp", "gate_proj", STACK_GATE_UP, 0, inner, hidden},
        {"mlp", "up_proj", STACK_GATE_UP, inner, inner, hidden},
        {"mlp", "down_proj", STACK_DOWN, 0, hidden, inner},
    };
    return all[index];
}

int weights_check_fp8(const struct decoder_config *config, const struct device *device,
                      struct error *error)
{
    if (!device_has_fp8(device))
        return fail(error, "--fp8 needs a card of the RTX 40 series or newer, not \"%s\"",
                    device_name(device));
    for (int i = 0; i < PROJECTION_COUNT; i++) {
        struct projection part = projection_of(config, i);
        if (!frozen_suits_fp8(&(struct frozen){.rows = part.rows, .columns = part.columns}))
            return fail(error, "--fp8 needs sizes that are multiples of 16, and %s is %d by %d",
                        part.name, part.rows, part.columns);
    }
    return 0;
}

static struct frozen allocate_matrix(struct device *device, struct frozen matrix)
{
    size_t count = (size_t)matrix.rows * matrix.columns;
    matrix.values = device_alloc(device, frozen_bytes(matrix.format, count), 1);
    if (matrix.format == FROZEN_NF4)
        matrix.scales = DEVICE_NEW(device, float, count / NF4_BLOCK);
    return matrix;
}

void weights_allocate(struct weights *weights, struct device *device,
                      const struct decoder_config *config, enum frozen_format stored,
                      bool four_bits, bool fp8, int tokens)
{
    struct frozen shapes[STACK_COUNT];
    size_t scratch = 0;
    for (int i = 0; i < PROJECTION_COUNT; i++) {
        struct projection part = projection_of(config, i);
        shapes[part.stack] = (struct frozen){four_bits ? FROZEN_NF4 : stored,
                                             part.first + part.rows, .columns = part.columns};
        scratch = MAX(scratch, frozen_scratch_bytes(&shapes[part.stack], tokens, fp8));
        scratch = MAX(scratch, frozen_bytes(stored, (size_t)part.rows * part.columns));
    }
    weights->config = *config;
    weights->fp8 = fp8;
    weights->scratch = device_alloc(device, scratch, 1);
    weights->embedding = allocate_matrix(
        device, (struct frozen){stored, config->vocabulary, .columns = config->hidden});
    weights->final_gain = DEVICE_NEW(device, float, config->hidden);
    for (struct layer_weights *layer = weights->layers; layer < weights->layers + config->layers;
         layer++) {
        for (int stack = 0; stack < STACK_COUNT; stack++)
            layer->stacks[stack] = allocate_matrix(device, shapes[stack]);
        layer->attention_gain = DEVICE_NEW(device, float, config->hidden);
        layer->feed_forward_gain = DEVICE_NEW(device, float, config->hidden);
        if (config->changes.has_biases)
            layer->qkv_bias = DEVICE_NEW(device, float, shapes[STACK_QKV].rows);
        if (config->changes.normed_heads)
            layer->head_gains = device_alloc(device, config->heads + config->key_heads,
                                             config->head_size * sizeof(float));
    }
}

struct loader {
    struct shards shards;
    const struct weights *weights;
    struct device *device;
    const int32_t *zeros; /* one for each head */
    enum frozen_format stored;
    EVP_MD_CTX *digest;
    struct error *error;
};

static void upload(struct loader *loader, void *to, const struct stored_tensor *tensor)
{
    device_upload(loader->device, to, tensor->data, tensor->bytes);
    digest_add(&loader->digest, tensor->data, MIN(tensor->bytes, 4096));
    safetensors_evict(tensor);
}

/* Fills `to` with so many copies of a vector. */
static int load_vector(struct loader *loader, const char *name, int size, float *to, int copies)
{
    struct frozen found;
    struct stored_tensor tensor;
    if (shards_find(&loader->shards, name, size, 0, &found, &tensor, loader->error) < 0)
        return -1;
    upload(loader, found.values = loader->weights->scratch, &tensor);
    op_frozen_rows(loader->device, &(struct frozen_rows){found, loader->zeros, to, copies});
    return 0;
}

static int load_gain(struct loader *loader, const char *name, float *gain)
{
    return load_vector(loader, name, loader->weights->config.hidden, gain, 1);
}

/* Fills `rows` rows of `matrix`, from `first` on. */
static int load_rows(struct loader *loader, const char *name, struct frozen matrix, int first,
                     int rows)
{
    struct frozen found;
    struct stored_tensor tensor;
    if (shards_find(&loader->shards, name, rows, matrix.columns, &found, &tensor, loader->error) <
        0)
        return -1;
    if (found.format != loader->stored)
        return fail(loader->error, "%s: %s is %s, unlike the embedding", loader->shards.folder,
                    name, tensor.type);
    size_t before = (size_t)first * matrix.columns;
    matrix.rows = rows;
    matrix.values = (char *)matrix.values + frozen_bytes(matrix.format, before);
    if (matrix.format != FROZEN_NF4) {
        upload(loader, matrix.values, &tensor);
        return 0;
    }
    matrix.scales += before / NF4_BLOCK;
    upload(loader, found.values = loader->weights->scratch, &tensor);
    op_quantise(loader->device, &(struct quantise){found, matrix});
    return 0;
}

static int load_head_gains(struct loader *loader, int index, float *gains)
{
    const struct decoder_config *config = &loader->weights->config;
    char name[128];
    TEXT_PUT(name, "layers.%d.self_attn.q_norm.weight", index);
    if (load_vector(loader, name, config->head_size, gains, config->heads) < 0)
        return -1;
    TEXT_PUT(name, "layers.%d.self_attn.k_norm.weight", index);
    return load_vector(loader, name, config->head_size, gains + projection_of(config, 1).first,
                       config->key_heads);
}

static int load_layer(struct loader *loader, int index)
{
    const struct layer_weights *layer = &loader->weights->layers[index];
    char name[128];
    for (int i = 0; i < PROJECTION_COUNT; i++) {
        struct projection part = projection_of(&loader->weights->config, i);
        TEXT_PUT(name, "layers.%d.%s.%s.weight", index, part.block, part.name);
        if (load_rows(loader, name, layer->stacks[part.stack], part.first, part.rows) < 0)
            return -1;
        TEXT_PUT(name, "layers.%d.%s.%s.bias", index, part.block, part.name);
        if (layer->qkv_bias && part.stack == STACK_QKV &&
            load_vector(loader, name, part.rows, layer->qkv_bias + part.first, 1) < 0)
            return -1;
    }
    if (layer->head_gains && load_head_gains(loader, index, layer->head_gains) < 0)
        return -1;
    TEXT_PUT(name, "layers.%d.input_layernorm.weight", index);
    if (load_gain(loader, name, layer->attention_gain) < 0)
        return -1;
    TEXT_PUT(name, "layers.%d.post_attention_layernorm.weight", index);
    return load_gain(loader, name, layer->feed_forward_gain);
}

static const char embedding_name[] = "embed_tokens.weight";

static void close_loader(struct loader *loader)
{
    shards_close(&loader->shards);
    EVP_MD_CTX_free(loader->digest);
    device_free(loader->device, (void *)loader->zeros);
}

int weights_load(struct weights *weights, struct device *device, const char *folder,
                 struct error *error)
{
    AUTO(close_loader)
    struct loader loader = {.weights = weights,
                            .device = device,
                            .zeros = DEVICE_NEW(device, int32_t, weights->config.heads),
                            .stored = weights->embedding.format,
                            .digest = digest_start(),
                            .error = error};
    if (compute_check(device, error) < 0 || shards_open(&loader.shards, folder, error) < 0 ||
        load_rows(&loader, embedding_name, weights->embedding, 0, weights->embedding.rows) < 0 ||
        load_gain(&loader, "norm.weight", weights->final_gain) < 0)
        return -1;
    for (int layer = 0; layer < weights->config.layers; layer++)
        if (load_layer(&loader, layer) < 0)
            return -1;
    EVP_MD_CTX *digest = loader.digest;
    loader.digest = NULL;
    return digest_finish(digest, weights->digest, error) < 0 ? -1 : compute_check(device, error);
}

int weights_stored_format(const struct decoder_config *config, const char *folder,
                          enum frozen_format *stored, struct error *error)
{
    AUTO(shards_close) struct shards shards = {0};
    struct frozen found;
    struct stored_tensor tensor;
    if (shards_open(&shards, folder, error) < 0 ||
        shards_find(&shards, embedding_name, config->vocabulary, config->hidden, &found, &tensor,
                    error) < 0)
        return -1;
    *stored = found.format;
    return 0;
}
