#include "lib/model/decoder_config.h"

#include <limits.h>
#include <math.h>
#include <stddef.h>
#include <string.h>

#include "lib/base/text.h"
#include "lib/model/family.h"

_Static_assert(offsetof(struct decoder_config, changes) == 296, "stored digests cover these bytes");

/* Which layers have a sliding window, unless layer_types lists them. */
enum sliding {
    SLIDING_NEVER,
    SLIDING_ALWAYS,
    /* These two only with use_sliding_window. */
    SLIDING_LATE_LAYERS,
    SLIDING_UNROTATED_LAYERS,
};

static const struct architecture {
    const char *name;
    /* For a missing max_position_embeddings, rope_theta and sliding_window. */
    int positions, theta, window;
    enum sliding sliding;
    bool has_biases, normed_heads, skips_rotations;
} architectures[] = {
    {"llama", 2048, 10000, 0, .sliding = SLIDING_NEVER},
    {"mistral", 2048, 10000, 4096, .sliding = SLIDING_ALWAYS},
    {"qwen2", 32768, 10000, 4096, SLIDING_LATE_LAYERS, .has_biases = true},
    {"qwen3", 32768, 10000, 4096, SLIDING_LATE_LAYERS, .normed_heads = true},
    {"smollm3", 32768, 2000000, 0, SLIDING_UNROTATED_LAYERS, .skips_rotations = true},
};

static const struct architecture *architecture_of(json_object *json, struct error *error)
{
    const char *type = json_text(json, "model_type");
    char known[128] = "";
    for (size_t i = 0; i < COUNT_OF(architectures); i++) {
        if (text_equal(type, architectures[i].name))
            return &architectures[i];
        TEXT_APPEND(known, "%s%s", i ? ", " : "", architectures[i].name);
    }
    error_set(error, 0, "model_type \"%s\" is not supported, only %s", type, known);
    return NULL;
}

static int check_options(const struct architecture *kind, json_object *json, struct error *error)
{
    const char *activation = json_text(json, "hidden_act");
    if (*activation && !text_equal(activation, "silu"))
        return fail(error, "hidden_act \"%s\" is not supported, only silu", activation);
    if (json_child(json, "quantization_config"))
        return fail(error, "quantization_config is not supported: download the unquantised model, "
                           "and pass --bits 4");
    /* Qwen2 has its three biases whatever this says. Elsewhere it adds a fourth. */
    if (!kind->has_biases && json_object_get_boolean(json_child(json, "attention_bias")))
        return fail(error, "attention_bias is not supported");
    static const char *const refused[] = {"mlp_bias", "rope_interleaved", "attention_dropout"};
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        if (json_object_get_boolean(json_child(json, refused[i])))
            return fail(error, "%s is not supported", refused[i]);
    return 0;
}

static int read_shape(struct decoder_config *c, const struct architecture *kind, json_object *json,
                      struct error *error)
{
    const struct family *family = family_of(json, error);
    if (!family || json_size(json, "vocab_size", 0, 1 << 20, &c->vocabulary, error) < 0 ||
        json_size(json, "num_hidden_layers", 0, MOST_LAYERS, &c->layers, error) < 0 ||
        json_size(json, "hidden_size", 0, 1 << 14, &c->hidden, error) < 0 ||
        json_size(json, "intermediate_size", 0, 60000, &c->intermediate, error) < 0 ||
        json_size(json, "num_attention_heads", 0, 256, &c->heads, error) < 0 ||
        family_size(json, "num_key_value_heads", family->key_heads, c->heads, c->heads,
                    &c->key_heads, error) < 0 ||
        family_size(json, "head_dim", family->head_size, c->hidden / c->heads, DECODER_LARGEST_HEAD,
                    &c->head_size, error) < 0 ||
        json_size(json, "max_position_embeddings", kind->positions, INT_MAX, &c->positions, error) <
            0)
        return -1;
    if (c->heads % c->key_heads)
        return fail(error, "num_attention_heads must be a multiple of num_key_value_heads");
    if (c->hidden % 8 || c->intermediate % 8 || c->head_size % 8)
        return fail(error, "hidden_size, intermediate_size and head_dim must be multiples of 8");
    c->epsilon = json_child(json, "rms_norm_eps") ? (float)json_real(json, "rms_norm_eps") : 1e-6F;
    return isnormal(c->epsilon) && c->epsilon > 0
               ? 0
               : fail(error, "rms_norm_eps must be a small number above 0");
}

/* Despite its name, no_rope_layers has a 1 for each layer that is rotated. */
static int read_unrotated(struct decoder_config *c, json_object *json, struct error *error)
{
    json_object *listed = json_child(json, "no_rope_layers");
    int interval = 0;
    if (!listed && json_size(json, "no_rope_layer_interval", 4, INT_MAX, &interval, error) < 0)
        return -1;
    for (int i = 0; i < c->layers; i++) {
        json_object *entry = json_at(listed, i);
        if (interval)
            c->changes.unrotated[i] = (i + 1) % interval == 0;
        else if (json_object_is_type(entry, json_type_int) ||
                 json_object_is_type(entry, json_type_boolean))
            c->changes.unrotated[i] = !json_object_get_boolean(entry);
        else
            return fail(error, "no_rope_layers must have a 0 or 1 for each of %d layers",
                        c->layers);
    }
    return 0;
}

/* There is no window where the field is null. */
static int read_window(struct decoder_config *c, const struct architecture *kind, json_object *json,
                       struct error *error)
{
    if (!json_object_object_get_ex(json, "sliding_window", NULL))
        c->window = kind->window;
    else if (json_child(json, "sliding_window"))
        return json_size(json, "sliding_window", 0, INT_MAX, &c->window, error);
    return 0;
}

static int read_layer_types(struct decoder_config *c, json_object *types, struct error *error)
{
    if (json_count(types) != (size_t)c->layers)
        return fail(error, "layer_types must name each of %d layers", c->layers);
    for (int i = 0; i < c->layers; i++) {
        const char *type = json_at(types, i) ? json_object_get_string(json_at(types, i)) : "null";
        bool slides = text_equal(type, "sliding_attention");
        if (!slides && !text_equal(type, "full_attention"))
            return fail(
                error,
                "\"%s\" in layer_types is not supported, only full_attention and sliding_attention",
                type);
        if (slides && !c->window)
            return fail(
                error,
                "sliding_attention in layer_types needs use_sliding_window and a sliding_window");
        c->changes.ignores_window[i] = c->window && !slides;
    }
    return 0;
}

static int read_sliding(struct decoder_config *c, const struct architecture *kind,
                        json_object *json, struct error *error)
{
    json_object *types = json_child(json, "layer_types");
    if (kind->sliding == SLIDING_NEVER || kind->sliding == SLIDING_ALWAYS) {
        if (types)
            return fail(error, "layer_types is not supported for %s", kind->name);
        return kind->sliding == SLIDING_ALWAYS ? read_window(c, kind, json, error) : 0;
    }
    if (json_object_get_boolean(json_child(json, "use_sliding_window")) &&
        read_window(c, kind, json, error) < 0)
        return -1;
    if (types)
        return read_layer_types(c, types, error);
    int64_t first_late =
        json_child(json, "max_window_layers") ? json_integer(json, "max_window_layers") : 28;
    for (int i = 0; c->window && i < c->layers; i++)
        c->changes.ignores_window[i] =
            kind->sliding == SLIDING_LATE_LAYERS ? i < first_late : !c->changes.unrotated[i];
    return 0;
}

/* Llama 3.1 slows the long waves, keeps the short ones, and blends between. */
static double llama3_frequency(json_object *rope, double frequency)
{
    double waves = json_real(rope, "original_max_position_embeddings") * frequency / (2 * M_PI);
    double low = json_real(rope, "low_freq_factor"), high = json_real(rope, "high_freq_factor");
    double kept = fmin(1, fmax(0, (waves - low) / (high - low)));
    return frequency * (kept + (1 - kept) / json_real(rope, "factor"));
}

static int check_scaling(json_object *rope, const char *type, struct error *error)
{
    static const char *const factors[] = {"factor", "low_freq_factor", "high_freq_factor",
                                          "original_max_position_embeddings"};
    if (*type && !text_list_has("default,linear,llama3", type))
        return fail(error, "rope_type \"%s\" is not supported, only default, linear and llama3",
                    type);
    size_t needed = text_equal(type, "llama3") ? COUNT_OF(factors) : text_equal(type, "linear");
    for (size_t i = 0; i < needed; i++)
        if (!(json_real(rope, factors[i]) > 0))
            return fail(error, "the rope scaling's %s is missing or not positive", factors[i]);
    return 0;
}

/* transformers 5 has one rope_parameters where version 4 had rope_theta and rope_scaling. */
static int read_rotation(struct decoder_config *config, const struct architecture *kind,
                         json_object *json, struct error *error)
{
    json_object *rope = json_child(json, "rope_scaling");
    if (!rope)
        rope = json_child(json, "rope_parameters");
    json_object *theta = json_child(json_child(rope, "rope_theta") ? rope : json, "rope_theta");
    const char *type = json_text(rope, json_child(rope, "rope_type") ? "rope_type" : "type");
    if (check_scaling(rope, type, error) < 0)
        return -1;

    for (int i = 0; i < config->head_size / 2; i++) {
        double frequency =
            pow(theta ? json_object_get_double(theta) : kind->theta, -2.0 * i / config->head_size);
        if (text_equal(type, "linear"))
            frequency /= json_real(rope, "factor");
        if (text_equal(type, "llama3"))
            frequency = llama3_frequency(rope, frequency);
        config->frequencies[i] = (float)frequency;
        if (!isfinite(config->frequencies[i]))
            return fail(error, "rope_theta or the rope scaling's factor is too small");
    }
    return 0;
}

int decoder_config_read(struct decoder_config *config, json_object *json, struct error *error)
{
    const struct architecture *kind = architecture_of(json, error);
    if (!kind)
        return -1;
    *config = (struct decoder_config){
        .changes = {.has_biases = kind->has_biases, .normed_heads = kind->normed_heads}};
    if (check_options(kind, json, error) < 0 || read_shape(config, kind, json, error) < 0 ||
        (kind->skips_rotations && read_unrotated(config, json, error) < 0) ||
        read_sliding(config, kind, json, error) < 0)
        return -1;
    return read_rotation(config, kind, json, error);
}

int decoder_config_load(struct decoder_config *config, const char *folder, struct error *error)
{
    AUTO_FREE char *path = text_format("%s/config.json", folder);
    if (!path)
        return fail_memory(error);
    AUTO_JSON json_object *json = json_load(path, 1 << 20, error);
    if (!json)
        return -1;
    return decoder_config_read(config, json, error) < 0 ? fail_in(error, "%s", path) : 0;
}

size_t decoder_config_digested_size(const struct decoder_config *config)
{
    static const struct decoder_changes none;
    bool changed = memcmp(&config->changes, &none, sizeof none) != 0;
    return offsetof(struct decoder_config, changes) + (changed ? sizeof none : 0);
}
