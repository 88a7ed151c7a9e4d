/* Reads the input as each description in a model's folder, and as eros fit reads config.json. */
#include <assert.h>
#include <math.h>

#include "cli/fit/estimate.h"
#include "kg/text/adapter.h"
#include "kg/text/shards.h"
#include "lib/base/file.h"
#include "lib/base/text.h"
#include "tests/fuzz/fuzz.h"

static char folder[] = "/tmp/eros-fuzz-XXXXXX";

static void remove_folder(void)
{
    folder_remove(folder, &(struct error){0});
}

/* The descriptions are links to the input. One shard, called "a", holds no tensor. */
static void make_folder(const char *input)
{
    static const char *const names[] = {"config.json", "adapter_config.json",
                                        "model.safetensors.index.json"};
    static const char shard[] = "\2\0\0\0\0\0\0\0{}";
    char path[PATH_MAX];
    if (!mkdtemp(folder) || atexit(remove_folder) != 0)
        abort();
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (!TEXT_PUT(path, "%s/%s", folder, names[i]) || symlink(input, path) < 0)
            abort();
    TEXT_PUT(path, "%s/a", folder);
    if (file_replace(path, shard, sizeof shard - 1, 0600, &(struct error){0}) < 0)
        abort();
}

static void read_as_decoder(struct error *error)
{
    struct decoder_config config;
    if (decoder_config_load(&config, folder, error) < 0)
        return;
    assert(config.head_size <= DECODER_LARGEST_HEAD && config.heads % config.key_heads == 0);
    assert(isfinite(config.epsilon));
    for (int i = 0; i < config.head_size / 2; i++)
        assert(isfinite(config.frequencies[i]) && config.frequencies[i] >= 0);
}

static void read_as_fit(struct error *error)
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

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static bool has_folder;
    const char *input = fuzz_file(data, size);
    if (!has_folder)
        make_folder(input);
    has_folder = true;

    struct error error = {0};
    read_as_decoder(&error);
    read_as_fit(&error);
    struct lora_settings lora;
    if (adapter_read_settings(&lora, folder, &error) == 0)
        assert(lora.rank >= 1 && lora.rank <= LORA_LARGEST_RANK);
    AUTO(shards_close) struct shards shards = {0};
    if (shards_open(&shards, folder, &error) == 0)
        assert(shards.count <= 1);
    return 0;
}
