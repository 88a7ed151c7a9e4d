#include "cli/fit/model.h"

#include <sys/stat.h>

#include "lib/base/text.h"
#include "lib/model/family.h"

#define CONFIG_BYTES_MAX (1 << 20)
#define SIZE_MOST (1 << 22)

static int read_model(struct model *model, const json_object *config, struct error *error)
{
    const struct family *family = family_of(config, error);
    int vocabulary, layers, hidden, intermediate, heads, key_heads, head_size;
    if (!family || json_size(config, "vocab_size", 0, SIZE_MOST, &vocabulary, error) < 0 ||
        json_size(config, "num_hidden_layers", 0, SIZE_MOST, &layers, error) < 0 ||
        json_size(config, "hidden_size", 0, SIZE_MOST, &hidden, error) < 0 ||
        json_size(config, "intermediate_size", 0, SIZE_MOST, &intermediate, error) < 0 ||
        json_size(config, "num_attention_heads", 0, SIZE_MOST, &heads, error) < 0 ||
        family_size(config, "num_key_value_heads", family->key_heads, heads, SIZE_MOST, &key_heads,
                    error) < 0 ||
        family_size(config, "head_dim", family->head_size, hidden / heads, SIZE_MOST, &head_size,
                    error) < 0)
        return -1;
    bool tied = json_child(config, "tie_word_embeddings") ? json_flag(config, "tie_word_embeddings")
                                                          : family->tied;
    *model =
        (struct model){vocabulary, layers, hidden, intermediate, heads, key_heads, head_size, tied};
    return 0;
}

int model_load(struct model *model, json_object **config, const char *path, struct error *error)
{
    struct stat status;
    bool is_folder = stat(path, &status) == 0 && S_ISDIR(status.st_mode);
    AUTO_FREE char *file = text_format("%s%s", path, is_folder ? "/config.json" : "");
    if (!file)
        return fail_memory(error);
    if (!(*config = json_load(file, CONFIG_BYTES_MAX, error)))
        return -1;
    return read_model(model, *config, error) < 0 ? fail_in(error, "%s", file) : 0;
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
