#include "lib/model/family.h"

#include "lib/base/text.h"

static const struct family families[] = {
    {"llama", 0, 0, false},    {"mistral", 8, 0, false}, {"qwen2", 32, 0, false},
    {"qwen3", 32, 128, false}, {"smollm3", 4, 0, true},  {"phi3", 0, 0, false},
    {"gemma", 16, 256, true},  {"gemma2", 4, 256, true},
};

const struct family *family_of(const json_object *config, struct error *error)
{
    const char *name = json_text(config, "model_type");
    char known[128] = "";
    for (const struct family *family = families; family < families + COUNT_OF(families); family++) {
        if (text_equal(name, family->name))
            return family;
        TEXT_APPEND(known, "%s%s", known[0] ? ", " : "", family->name);
    }
    error_set(error, 0, "model_type is \"%s\", and only these are known: %s", name, known);
    return NULL;
}

int family_size(const json_object *config, const char *key, int usual, int derived, int most,
                int *size, struct error *error)
{
    bool is_usual = usual && !json_object_object_get_ex(config, key, NULL);
    return json_size(config, key, is_usual ? usual : derived, most, size, error);
}
