#include "kg/tensor.h"

#include "kg/memory.h"
#include "kg/random.h"

enum {
    PIECE = 1 << 18
};

struct tensor tensor_new(struct device *device, const char *name, size_t rows, size_t columns)
{
    struct tensor tensor = {name, NULL, rows, columns};
    tensor.data = DEVICE_NEW(device, float, tensor_count(&tensor));
    return tensor;
}

int tensor_randomise(struct device *device, const struct tensor *tensor, int seed, double deviation,
                     struct error *error)
{
    AUTO_FREE float *piece = NEW(float, PIECE, error);
    if (!piece)
        return -1;
    struct random random = random_stream(seed, tensor->name, 0);
    for (size_t first = 0, total = tensor_count(tensor); first < total; first += PIECE) {
        size_t count = total - first < PIECE ? total - first : PIECE;
        random_normals(&random, piece, count, deviation);
        device_upload(device, tensor->data + first, piece, count * sizeof *piece);
    }
    return 0;
}
