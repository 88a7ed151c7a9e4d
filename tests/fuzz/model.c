/*
 * The input is a file of a model's folder, after a line with its name. A language model's are read
 * as eros-kg and eros fit read them. The others go to trained_model.h.
 */
#include <assert.h>
#include <math.h>
#include <string.h>

#include "cli/fit/estimate.h"
#include "kg/text/adapter.h"
#include "kg/text/shards.h"
#include "lib/base/text.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/trained_model.h"

static void read_as_decoder(const char *folder, struct error *error)
{
    struct decoder_config config;
    if (decoder_config_load(&config, folder, error) < 0)
        return;
    assert(config.head_size <= DECODER_LARGEST_HEAD && config.heads % config.key_heads == 0);
    assert(isfinite(config.epsilon));
    for (int i = 0; i < config.head_size / 2; i++)
        assert(isfinite(config.frequencies[i]) && config.frequencies[i] >= 0);
}

static void read_as_fit(const char *folder, struct error *error)
{
    const struct hardware cards = {2, 8e9, 4e13, 4e11, 1e7, 0.02};
    struct task task = {.mode = MODE_LORA, .tokens = 1024, .rank = 8};
    AUTO_JSON json_object *config = NULL;
    if (model_load(&task.model, &config, folder, error) < 0)
        return;
    for (enum layout layout = 0; layout < LAYOUT_COUNT; layout++) {
        struct estimate estimate = estimate_layout(&task, &cards, layout);
        assert(isnormal(estimate.total_bytes) && isnormal(estimate.steady_seconds));
    }
}

static void read_adapter(const char *folder, struct error *error)
{
    struct lora_settings lora;
    if (adapter_read_settings(&lora, folder, error) == 0)
        assert(lora.rank >= 1 && lora.rank <= LORA_LARGEST_RANK);
}

/* One shard, called "a", holds no tensor. */
static void read_index(const char *folder, struct error *error)
{
    static const char shard[] = "\2\0\0\0\0\0\0\0{}";
    fuzz_write("a", shard, sizeof shard - 1);
    AUTO(shards_close) struct shards shards = {0};
    if (shards_open(&shards, folder, error) == 0)
        assert(shards.count <= 1);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error error = {0};
    AUTO_FREE char *name = fuzz_text(data, size);
    char *content = name;
    strsep(&content, "\n");
    if (!content)
        return 0;
    size -= (size_t)(content - name);
    if (text_equal(name, "config.json")) {
        fuzz_write(name, content, size);
        read_as_decoder(fuzz_folder(), &error);
        read_as_fit(fuzz_folder(), &error);
    } else if (text_equal(name, "adapter_config.json")) {
        fuzz_write(name, content, size);
        read_adapter(fuzz_folder(), &error);
    } else if (text_equal(name, "model.safetensors.index.json")) {
        fuzz_write(name, content, size);
        read_index(fuzz_folder(), &error);
    } else {
        trained_model_try(name, content, size);
    }
    return 0;
}
