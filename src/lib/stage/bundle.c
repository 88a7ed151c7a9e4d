#include "lib/stage/bundle.h"

#include <endian.h>
#include <string.h>

#define HEAD_BYTES sizeof(uint32_t)

void bundle_release(struct bundle *bundle)
{
    free(bundle->data);
    *bundle = (struct bundle){0};
}

bool bundle_plan(struct bundle *plan, int64_t size)
{
    if (size > SMALL_FILE_BYTES || plan->count == BUNDLE_FILES_MAX ||
        plan->size + HEAD_BYTES + (size_t)size > BUNDLE_BYTES_MAX)
        return false;
    plan->size += HEAD_BYTES + (size_t)size;
    plan->count++;
    return true;
}

const char *bundle_add(struct bundle *bundle, int fd, int64_t size)
{
    if (!bundle->data && !(bundle->data = malloc(BUNDLE_BYTES_MAX)))
        return NULL;
    struct bundle grown = *bundle;
    char *head = bundle->data + bundle->size;
    if (!bundle_plan(&grown, size) ||
        (size > 0 && pread(fd, head + HEAD_BYTES, (size_t)size, 0) != size))
        return NULL;
    uint32_t length = htole32((uint32_t)size);
    memcpy(head, &length, HEAD_BYTES);
    *bundle = grown;
    return head + HEAD_BYTES;
}

bool bundle_next(const char **rest, size_t *rest_size, const char **blob, size_t *size)
{
    uint32_t length;
    if (*rest_size < HEAD_BYTES)
        return false;
    memcpy(&length, *rest, HEAD_BYTES);
    if ((*size = le32toh(length)) > *rest_size - HEAD_BYTES)
        return false;
    *blob = *rest + HEAD_BYTES;
    *rest = *blob + *size;
    *rest_size -= HEAD_BYTES + *size;
    return true;
}
