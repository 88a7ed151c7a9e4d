/* The input is a header, a line break and the data. It is also tried as a whole file. */
#include <assert.h>
#include <string.h>

#include "kg/memory.h"
#include "kg/safetensors.h"
#include "tests/fuzz/fuzz.h"

static void read_tensor(const struct safetensors *file, const char *name, const uint8_t *bytes,
                        size_t size)
{
    struct error error = {0};
    struct stored_tensor tensor;
    if (safetensors_find(file, name, &tensor, &error) < 0)
        return;
    /* The sanitizer does not watch a mapped file, so see that the data came from it. */
    assert(tensor.count <= tensor.bytes && memmem(bytes, size, tensor.data, tensor.bytes));
    free(safetensors_integers(file, name, tensor.count, &error));
    safetensors_evict(&tensor);
}

static void read_file(const uint8_t *bytes, size_t size)
{
    struct error error = {0};
    AUTO_SAFETENSORS struct safetensors *file = safetensors_open(fuzz_file(bytes, size), &error);
    if (!file)
        return;
    json_text(safetensors_metadata(file), "format");
    read_tensor(file, "a", bytes, size);
    read_tensor(file, "b", bytes, size);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    read_file(data, size);
    const uint8_t *line_end = memchr(data, '\n', size);
    uint64_t header_bytes = line_end ? (size_t)(line_end - data) + 1 : size;
    AUTO_FREE uint8_t *framed = NEW(uint8_t, sizeof header_bytes + size, &(struct error){0});
    assert(framed);
    memcpy(mempcpy(framed, &header_bytes, sizeof header_bytes), data, size);
    read_file(framed, sizeof header_bytes + size);
    return 0;
}
