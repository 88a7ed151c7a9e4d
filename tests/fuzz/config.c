#include <assert.h>
#include <string.h>

#include "lib/base/cleanup.h"
#include "lib/base/text.h"
#include "lib/config/config.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error error;
    AUTO(config_release) struct config config = {0};
    const char *path = fuzz_file(data, size);
    if (config_read(&config, path, &error) < 0) {
        assert(text_after(error.text, path));
        return 0;
    }
    assert(*config.controller && *config.listen && *config.state_dir == '/');
    assert(config.port > 0 && config.loss_timeout > 0);
    for (int i = 0; i < config.node_count; i++) {
        const struct node_config *node = &config.nodes[i];
        assert(is_node_name(node->name) && config_find_node(&config, node->name) == node);
        assert(node->busy_load <= 100 && node->busy_memory_mib >= 0 && node->cache_mib >= 0);
        assert(rates_at(&node->rate_limit, UP, 0) > 0 && node->quiet_hours.count <= SPANS_MAX);
    }
    return 0;
}
