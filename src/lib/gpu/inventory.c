#include "lib/gpu/inventory.h"

#include <limits.h>
#include <string.h>

#include "lib/base/cleanup.h"
#include "lib/base/text.h"

static int read_placeholder(const char *text, struct gpu_inventory *inventory, struct error *error)
{
    const char *comma = strrchr(text, ',');
    char *end = NULL;
    long memory_mib = comma ? strtol(comma + 1, &end, 10) : 0;
    if (memory_mib <= 0 || memory_mib > INT_MAX || *end || comma == text)
        return fail(error,
                    "EROS_PLACEHOLDER_GPU is \"%s\": write a name and MiB, as in "
                    "\"NVIDIA GeForce RTX 5060,8151\"",
                    text);
    TEXT_PUT(inventory->model, "%.*s", (int)(comma - text), text);
    inventory->count = 1;
    inventory->memory_mib = (int)memory_mib;
    inventory->placeholder = true;
    return 0;
}

static int read_cards(struct gpu_inventory *inventory, const struct nvml *nvml, struct error *error)
{
    int count = nvml_card_count(nvml, error);
    if (count < 0)
        return -1;
    struct nvml_card smallest = {0};
    for (int index = 0; index < count; index++) {
        struct nvml_card card;
        if (nvml_card_read(nvml, index, &card, error) < 0)
            return -1;
        if (index == 0 || card.memory_bytes < smallest.memory_bytes)
            smallest = card;
    }
    TEXT_PUT(inventory->model, "%s", smallest.name);
    inventory->count = count;
    inventory->memory_mib = (int)(smallest.memory_bytes >> 20);
    return 0;
}

int gpu_inventory_look(struct gpu_inventory *inventory, struct nvml **session, struct error *error)
{
    *inventory = (struct gpu_inventory){0};
    const char *placeholder = getenv("EROS_PLACEHOLDER_GPU");
    if (placeholder && *placeholder)
        return read_placeholder(placeholder, inventory, error);
    if (!*session && nvml_open(session, error) < 0)
        return -1;
    return read_cards(inventory, *session, error);
}

int gpu_inventory_read(struct gpu_inventory *inventory, struct error *error)
{
    AUTO(nvml_close) struct nvml *session = NULL;
    return gpu_inventory_look(inventory, &session, error);
}
