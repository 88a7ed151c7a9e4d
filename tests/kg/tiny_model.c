/* tiny_model DIR [SEED]: writes a Hugging Face folder with a random two-layer Mistral. */
#include <math.h>
#include <string.h>

#include "kg/compute.h"
#include "kg/safetensors.h"
#include "kg/text/weights.h"
#include "lib/base/file.h"
#include "lib/base/log.h"
#include "lib/base/text.h"

enum {
    LAYERS = 2,
    HIDDEN = 32,
    TENSORS = 2 + LAYERS * (PROJECTION_COUNT + 2)
};

static const char config[] =
    "{\"model_type\": \"mistral\", \"vocab_size\": 258, \"num_hidden_layers\": 2,\n"
    " \"hidden_size\": 32, \"intermediate_size\": 64, \"num_attention_heads\": 2,\n"
    " \"num_key_value_heads\": 1, \"max_position_embeddings\": 512}\n";

/* Every byte is a token, and so are <s> and the mark for a space. */
static int write_tokenizer(const char *folder, struct error *error)
{
    static const char rules[] =
        "{\"pre_tokenizer\": {\"type\": \"Metaspace\", \"replacement\": \"▁\", \"split\": false},"
        " \"post_processor\": {\"type\": \"TemplateProcessing\","
        "   \"single\": [{\"SpecialToken\": {\"id\": \"<s>\"}}, {\"Sequence\": {\"id\": \"A\"}}],"
        "   \"special_tokens\": {\"<s>\": {\"ids\": [256]}}},"
        " \"model\": {\"type\": \"BPE\", \"byte_fallback\": true, \"merges\": [],"
        "   \"vocab\": {\"<s>\": 256, \"▁\": 257}}}";
    AUTO_JSON json_object *json = json_parse(rules, strlen(rules), error);
    for (int byte = 0; byte < 256; byte++) {
        char name[8];
        TEXT_PUT(name, "<0x%02X>", byte);
        json_set_integer(json_child(json_child(json, "model"), "vocab"), name, byte);
    }
    AUTO_FREE char *path = text_format("%s/tokenizer.json", folder);
    return json_save(path, json, 0666, error);
}

static int write_weights(const char *folder, int seed, struct error *error)
{
    struct decoder_config shape;
    if (decoder_config_load(&shape, folder, error) < 0)
        return -1;
    AUTO_DEVICE struct device *device = device_open(DEVICE_CPU, 1);
    char names[TENSORS][80];
    struct tensor tensors[TENSORS] = {
        tensor_new(device, "model.embed_tokens.weight", shape.vocabulary, HIDDEN),
        tensor_new(device, "model.norm.weight", HIDDEN, 0)};
    for (int layer = 0, n = 2; layer < LAYERS; layer++) {
        for (int i = 0; i < PROJECTION_COUNT; i++, n++) {
            struct projection part = projection_of(&shape, i);
            TEXT_PUT(names[n], "model.layers.%d.%s.%s.weight", layer, part.block, part.name);
            tensors[n] = tensor_new(device, names[n], part.rows, part.columns);
        }
        for (int i = 0; i < 2; i++, n++) {
            TEXT_PUT(names[n], "model.layers.%d.%s_layernorm.weight", layer,
                     i ? "post_attention" : "input");
            tensors[n] = tensor_new(device, names[n], HIDDEN, 0);
        }
    }
    for (const struct tensor *tensor = tensors; tensor < tensors + TENSORS; tensor++) {
        double deviation = tensor->columns ? 1 / sqrt((double)tensor->columns) : 1;
        if (tensor_randomise(device, tensor, seed, deviation, error) < 0)
            return -1;
    }
    AUTO_FREE char *path = text_format("%s/model.safetensors", folder);
    return safetensors_save(path, device, tensors, TENSORS, NULL, error);
}

int main(int argc, char **argv)
{
    struct error error = {.text = "usage: tiny_model DIR [SEED]"};
    AUTO_FREE char *path = argc > 1 ? text_format("%s/config.json", argv[1]) : NULL;
    if (path && folder_create(argv[1], 0777, &error) == 0 &&
        file_replace(path, config, strlen(config), 0666, &error) == 0 &&
        write_tokenizer(argv[1], &error) == 0 &&
        write_weights(argv[1], argc > 2 ? (int)strtol(argv[2], NULL, 10) : 0, &error) == 0)
        return 0;
    log_line("%s", error.text);
    return 1;
}
