#include "fit/model.h"

#include <math.h>
#include <sys/stat.h>

#include "base/json.h"
#include "base/text.h"

#define FAMILIES "llama,mistral,qwen2,qwen3,phi3,gemma,gemma2"
#define TIED_BY_DEFAULT "gemma,gemma2"
#define CONFIG_BYTES_MAX (1 << 20)
#define SIZE_MOST (1 << 22)

/* Leaves `size` as it is if the field is missing and `size` is set. */
static int read_size(const json_object *config, const char *key, double *size, struct error *error)
{
    if (json_child(config, key))
        *size = (double)json_integer(config, key);
    return *size >= 1 && *size <= SIZE_MOST
               ? 0
               : fail(error, "%s must be a whole number from 1 to %d", key, SIZE_MOST);
}

static int read_model(struct model *model, const json_object *config, struct error *error)
{
    const char *family = json_text(config, "model_type");
    if (!*family || !text_list_has(FAMILIES, family))
        return fail(error, "model_type is \"%s\", and only these are known: " FAMILIES, family);
    *model = (struct model){.tied = json_child(config, "tie_word_embeddings")
                                        ? json_flag(config, "tie_word_embeddings")
                                        : text_list_has(TIED_BY_DEFAULT, family)};
    if (read_size(config, "vocab_size", &model->vocabulary, error) < 0 ||
        read_size(config, "num_hidden_layers", &model->layers, error) < 0 ||
        read_size(config, "hidden_size", &model->hidden, error) < 0 ||
        read_size(config, "intermediate_size", &model->intermediate, error) < 0 ||
        read_size(config, "num_attention_heads", &model->heads, error) < 0)
        return -1;
    model->key_heads = model->heads;
    model->head_size = floor(model->hidden / model->heads);
    return read_size(config, "num_key_value_heads", &model->key_heads, error) < 0
               ? -1
               : read_size(config, "head_dim", &model->head_size, error);
}

int model_load(struct model *model, const char *path, struct error *error)
{
    struct stat status;
    bool is_folder = stat(path, &status) == 0 && S_ISDIR(status.st_mode);
    AUTO_FREE char *file = text_format("%s%s", path, is_folder ? "/config.json" : "");
    if (!file)
        return fail_memory(error);
    AUTO_JSON json_object *config = json_load(file, CONFIG_BYTES_MAX, error);
    if (!config)
        return -1;
    return read_model(model, config, error) < 0 ? fail_in(error, "%s", file) : 0;
}

double model_query_width(const struct model *model)
{
    return model->heads * model->head_size;
}

double model_key_width(const struct model *model)
{
    return model->key_heads * model->head_size;
}

double model_layer_weights(const struct model *model)
{
    return model->hidden *
           (2 * model_query_width(model) + 2 * model_key_width(model) + 3 * model->intermediate);
}

double model_table_weights(const struct model *model)
{
    return model->vocabulary * model->hidden;
}

double model_weights(const struct model *model)
{
    return model->layers * model_layer_weights(model) +
           (model->tied ? 1 : 2) * model_table_weights(model);
}
