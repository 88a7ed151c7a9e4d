#include "kg/text/decoder_config.h"

#include <limits.h>
#include <math.h>

#include "lib/base/json.h"
#include "lib/base/text.h"

static int check_architecture(json_object *json, struct error *error)
{
    const char *type = json_text(json, "model_type"), *activation = json_text(json, "hidden_act");
    if (!text_list_has("llama,mistral", type))
        return fail(error, "model_type \"%s\" is not supported, only llama and mistral", type);
    if (*activation && !text_equal(activation, "silu"))
        return fail(error, "hidden_act \"%s\" is not supported, only silu", activation);
    if (json_child(json, "quantization_config"))
        return fail(error, "quantization_config is not supported: download the unquantised model, "
                           "and pass --bits 4");
    static const char *const refused[] = {"attention_bias", "mlp_bias", "rope_interleaved",
                                          "attention_dropout"};
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        if (json_object_get_boolean(json_child(json, refused[i])))
            return fail(error, "%s is not supported", refused[i]);
    if (json_child(json, "layer_types"))
        return fail(error, "layer_types is not supported");
    return 0;
}

static int read_shape(struct decoder_config *c, json_object *json, struct error *error)
{
    if (json_size(json, "vocab_size", 0, 1 << 20, &c->vocabulary, error) < 0 ||
        json_size(json, "num_hidden_layers", 0, MOST_LAYERS, &c->layers, error) < 0 ||
        json_size(json, "hidden_size", 0, 1 << 14, &c->hidden, error) < 0 ||
        json_size(json, "intermediate_size", 0, 60000, &c->intermediate, error) < 0 ||
        json_size(json, "num_attention_heads", 0, 256, &c->heads, error) < 0 ||
        json_size(json, "num_key_value_heads", c->heads, c->heads, &c->key_heads, error) < 0 ||
        json_size(json, "head_dim", c->hidden / c->heads, ATTENTION_LARGEST_HEAD, &c->head_size,
                  error) < 0 ||
        json_size(json, "max_position_embeddings", 2048, INT_MAX, &c->positions, error) < 0)
        return -1;
    if (c->heads % c->key_heads)
        return fail(error, "num_attention_heads must be a multiple of num_key_value_heads");
    if (c->hidden % 8 || c->intermediate % 8 || c->head_size % 8)
        return fail(error, "hidden_size, intermediate_size and head_dim must be multiples of 8");

    /* Mistral's window is 4096 where the field is missing, and none where it is null. */
    bool windowed = text_equal(json_text(json, "model_type"), "mistral") &&
                    (json_child(json, "sliding_window") ||
                     !json_object_object_get_ex(json, "sliding_window", NULL));
    if (windowed && json_size(json, "sliding_window", 4096, INT_MAX, &c->window, error) < 0)
        return -1;
    c->epsilon = json_child(json, "rms_norm_eps") ? (float)json_real(json, "rms_norm_eps") : 1e-6F;
    return isnormal(c->epsilon) && c->epsilon > 0
               ? 0
               : fail(error, "rms_norm_eps must be a small number above 0");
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
static int read_rotation(struct decoder_config *config, json_object *json, struct error *error)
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
            pow(theta ? json_object_get_double(theta) : 10000, -2.0 * i / config->head_size);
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

int decoder_config_load(struct decoder_config *config, const char *folder, struct error *error)
{
    *config = (struct decoder_config){0};
    AUTO_FREE char *path = text_format("%s/config.json", folder);
    if (!path)
        return fail_memory(error);
    AUTO_JSON json_object *json = json_load(path, 1 << 20, error);
    if (!json)
        return -1;
    if (check_architecture(json, error) < 0 || read_shape(config, json, error) < 0 ||
        read_rotation(config, json, error) < 0)
        return fail_in(error, "%s", path);
    return 0;
}
