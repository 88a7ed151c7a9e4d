#include "cli/fit/model.h"

#include <sys/stat.h>

#include "lib/base/json.h"
#include "lib/base/text.h"

#define CONFIG_BYTES_MAX (1 << 20)
#define SIZE_MOST (1 << 22)

/* What transformers takes for a missing field. At 0 it follows from the other sizes. */
static const struct family {
    const char *name;
    int key_heads, head_size;
    bool tied;
} families[] = {
    {"llama", 0, 0, false},    {"mistral", 8, 0, false}, {"qwen2", 32, 0, false},
    {"qwen3", 32, 128, false}, {"phi3", 0, 0, false},    {"gemma", 16, 256, true},
    {"gemma2", 4, 256, true},
};

static const struct family *find_family(const char *name, struct error *error)
{
    char known[128] = "";
    for (const struct family *family = families; family < families + COUNT_OF(families); family++) {
        if (text_equal(name, family->name))
            return family;
        TEXT_APPEND(known, "%s%s", known[0] ? ", " : "", family->name);
    }
    error_set(error, 0, "model_type is \"%s\", and only these are known: %s", name, known);
    return NULL;
}

/* A field that is there but null also follows from the others. */
static int read_optional(const json_object *config, const char *key, int usual, int derived,
                         int *size, struct error *error)
{
    bool is_usual = usual && !json_object_object_get_ex(config, key, NULL);
    return json_size(config, key, is_usual ? usual : derived, SIZE_MOST, size, error);
}

static int read_model(struct model *model, const json_object *config, struct error *error)
{
    const struct family *family = find_family(json_text(config, "model_type"), error);
    int vocabulary, layers, hidden, intermediate, heads, key_heads, head_size;
    if (!family || json_size(config, "vocab_size", 0, SIZE_MOST, &vocabulary, error) < 0 ||
        json_size(config, "num_hidden_layers", 0, SIZE_MOST, &layers, error) < 0 ||
        json_size(config, "hidden_size", 0, SIZE_MOST, &hidden, error) < 0 ||
        json_size(config, "intermediate_size", 0, SIZE_MOST, &intermediate, error) < 0 ||
        json_size(config, "num_attention_heads", 0, SIZE_MOST, &heads, error) < 0 ||
        read_optional(config, "num_key_value_heads", family->key_heads, heads, &key_heads, error) <
            0 ||
        read_optional(config, "head_dim", family->head_size, hidden / heads, &head_size, error) < 0)
        return -1;
    bool tied = json_child(config, "tie_word_embeddings") ? json_flag(config, "tie_word_embeddings")
                                                          : family->tied;
    *model =
        (struct model){vocabulary, layers, hidden, intermediate, heads, key_heads, head_size, tied};
    return 0;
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
