#include "kg/safetensors.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "kg/compute.h"
#include "kg/memory.h"
#include "lib/base/file.h"
#include "lib/base/text.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the format is little-endian");

#define METADATA_KEY "__metadata__"

enum {
    MAX_HEADER_BYTES = 4 << 20, /* json-c can take 300 times this. Real ones are under 1 MB. */
    CHUNK_BYTES = 1 << 22
};

struct safetensors {
    char path[PATH_MAX];
    char *map;
    size_t size, data_offset;
    json_object *header;
};

static int map_file(struct safetensors *file, struct error *error)
{
    struct stat status;
    AUTO_CLOSE int fd = open(file->path, O_RDONLY | O_CLOEXEC);
    if (fd < 0 || fstat(fd, &status) < 0)
        return fail_errno(error, "cannot read %s", file->path);
    uint64_t header_bytes = 0;
    if (read(fd, &header_bytes, sizeof header_bytes) != sizeof header_bytes ||
        !S_ISREG(status.st_mode) || header_bytes > status.st_size - sizeof header_bytes)
        return fail(error, "%s is not a safetensors file, or is cut short", file->path);
    if (header_bytes > MAX_HEADER_BYTES)
        return fail(error, "%s has a header longer than the limit of %d bytes", file->path,
                    MAX_HEADER_BYTES);
    char *map = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (map == MAP_FAILED)
        return fail_errno(error, "cannot read %s", file->path);
    file->map = map;
    file->size = status.st_size;
    file->data_offset = sizeof header_bytes + header_bytes;
    file->header = json_parse(map + sizeof header_bytes, header_bytes, error);
    return file->header ? 0 : fail_in(error, "%s has a damaged header", file->path);
}

/* -1 for anything but a whole number, which json-c would turn into one. */
static int64_t whole_number_at(const json_object *array, size_t index)
{
    json_object *number = json_at(array, index);
    return json_object_is_type(number, json_type_int) ? json_object_get_int64(number) : -1;
}

struct span {
    const char *name;
    int64_t begin, end;
};

static struct span span_of(const char *name, const json_object *entry)
{
    json_object *offsets = json_child(entry, "data_offsets");
    return (struct span){name, whole_number_at(offsets, 0), whole_number_at(offsets, 1)};
}

static int compare_spans(const void *left, const void *right)
{
    const struct span *a = left, *b = right;
    if (a->begin != b->begin)
        return a->begin < b->begin ? -1 : 1;
    return (a->end > b->end) - (a->end < b->end);
}

/* The format has the tensors fill the rest of the file, with no hole and no overlap. */
static int check_layout(const struct safetensors *file, struct error *error)
{
    if (!json_object_is_type(file->header, json_type_object))
        return fail(error, "%s has a damaged header: it is not a JSON object", file->path);
    AUTO_FREE struct span *spans = NEW(struct span, json_object_object_length(file->header), error);
    if (!spans)
        return -1;
    size_t count = 0;
    json_object_object_foreach (file->header, name, entry)
        if (!text_equal(name, METADATA_KEY))
            spans[count++] = span_of(name, entry);
    qsort(spans, count, sizeof *spans, compare_spans);
    int64_t filled = 0, size = (int64_t)(file->size - file->data_offset);
    for (const struct span *span = spans; span < spans + count; filled = span++->end) {
        if (span->begin != filled || span->end < span->begin)
            return fail(error, "%s is damaged: tensor '%s' does not follow the one before it",
                        file->path, span->name);
        if (span->end > size)
            return fail(error, "%s is cut short: tensor '%s' ends past it", file->path, span->name);
    }
    return filled == size ? 0 : fail(error, "%s has bytes after its last tensor", file->path);
}

struct safetensors *safetensors_open(const char *path, struct error *error)
{
    struct safetensors *file = NEW(struct safetensors, 1, error);
    if (!file)
        return NULL;
    TEXT_PUT(file->path, "%s", path);
    if (map_file(file, error) == 0 && check_layout(file, error) == 0)
        return file;
    safetensors_close(file);
    return NULL;
}

void safetensors_close(struct safetensors *file)
{
    if (!file)
        return;
    if (file->map)
        munmap(file->map, file->size);
    json_object_put(file->header);
    free(file);
}

void release_safetensors(struct safetensors **file)
{
    safetensors_close(*file);
}

json_object *safetensors_metadata(const struct safetensors *file)
{
    return json_child(file->header, METADATA_KEY);
}

int safetensors_version(const struct safetensors *file, const char *key)
{
    char *end;
    long version = strtol(json_text(safetensors_metadata(file), key), &end, 10);
    return !*end && version > 0 && version <= INT_MAX ? (int)version : 0;
}

void safetensors_set_version(json_object *metadata, const char *key, int version)
{
    char text[16];
    TEXT_PUT(text, "%d", version);
    json_set_text(metadata, key, text);
}

bool safetensors_has(const struct safetensors *file, const char *name)
{
    return json_child(file->header, name);
}

/* A type's name holds its width in bits, as in BF16 or F8_E4M3. */
static size_t element_bytes(const char *type)
{
    return text_equal(type, "BOOL") ? 1 : strtoul(type + strcspn(type, "0123456789"), NULL, 10) / 8;
}

static bool read_shape(const json_object *entry, struct stored_tensor *tensor)
{
    json_object *shape = json_child(entry, "shape");
    if (json_count(shape) > TENSOR_MAX_DIMENSIONS)
        return false;
    *tensor = (struct stored_tensor){.type = json_text(entry, "dtype"), .count = 1};
    for (; (size_t)tensor->dimensions < json_count(shape); tensor->dimensions++) {
        int64_t length = whole_number_at(shape, tensor->dimensions);
        if (length < 0 || __builtin_mul_overflow(tensor->count, length, &tensor->count))
            return false;
        tensor->shape[tensor->dimensions] = length;
    }
    size_t size = element_bytes(tensor->type);
    return size > 0 && !__builtin_mul_overflow(tensor->count, size, &tensor->bytes);
}

int safetensors_find(const struct safetensors *file, const char *name, struct stored_tensor *tensor,
                     struct error *error)
{
    json_object *entry = json_child(file->header, name);
    if (!entry)
        return fail(error, "%s has no tensor '%s'", file->path, name);
    struct span span = span_of(name, entry);
    if (!read_shape(entry, tensor) || (size_t)(span.end - span.begin) != tensor->bytes)
        return fail(error, "%s describes tensor '%s' wrongly", file->path, name);
    tensor->data = file->map + file->data_offset + span.begin;
    return 0;
}

void safetensors_evict(const struct stored_tensor *tensor)
{
    size_t into_page = (uintptr_t)tensor->data % (size_t)sysconf(_SC_PAGESIZE);
    madvise((char *)tensor->data - into_page, tensor->bytes + into_page, MADV_DONTNEED);
}

static bool has_form(const struct stored_tensor *stored, const struct tensor *tensor)
{
    return text_equal(stored->type, "F32") && stored->dimensions == (tensor->columns ? 2 : 1) &&
           (size_t)stored->shape[0] == tensor->rows && (size_t)stored->shape[1] == tensor->columns;
}

int safetensors_load(const struct safetensors *file, struct device *device,
                     const struct tensor *tensors, size_t count, struct error *error)
{
    for (const struct tensor *tensor = tensors; tensor < tensors + count; tensor++) {
        struct stored_tensor stored;
        if (safetensors_find(file, tensor->name, &stored, error) < 0)
            return -1;
        if (!has_form(&stored, tensor))
            return fail(error, "%s: tensor '%s' should be F32, %zu by %zu", file->path,
                        tensor->name, tensor->rows, tensor->columns ? tensor->columns : 1);
        device_upload(device, tensor->data, stored.data, stored.bytes);
        safetensors_evict(&stored);
    }
    return compute_check(device, error);
}

/* Adds an entry for an array of four-byte values at `*offset`, and moves that past it. */
static void describe_one(json_object *header, const char *name, const char *type, size_t rows,
                         size_t columns, size_t *offset)
{
    json_object *entry = json_add_object(header, name);
    json_set_text(entry, "dtype", type);
    json_object *shape = json_add_array(entry, "shape");
    json_append(shape, json_object_new_uint64(rows));
    if (columns)
        json_append(shape, json_object_new_uint64(columns));
    json_object *offsets = json_add_array(entry, "data_offsets");
    json_append(offsets, json_object_new_uint64(*offset));
    *offset += rows * (columns ? columns : 1) * sizeof(float);
    json_append(offsets, json_object_new_uint64(*offset));
}

static json_object *describe(const struct tensor *tensors, size_t count, json_object *metadata)
{
    json_object *header = json_object_new_object();
    if (metadata)
        json_set(header, METADATA_KEY, json_object_get(metadata));
    size_t offset = 0;
    for (const struct tensor *tensor = tensors; tensor < tensors + count; tensor++)
        describe_one(header, tensor->name, "F32", tensor->rows, tensor->columns, &offset);
    return header;
}

/* Spaces pad the header, so that the data is aligned. */
static int write_header(struct draft *draft, json_object *header, struct error *error)
{
    const char *text = json_line(header);
    uint64_t length = strlen(text), padded = (length + 7) / 8 * 8;
    if (draft_write(draft, &padded, sizeof padded, error) < 0 ||
        draft_write(draft, text, length, error) < 0)
        return -1;
    return draft_write(draft, "        ", padded - length, error);
}

static int write_data(struct draft *draft, struct device *device, const struct tensor *tensor,
                      char *chunk, struct error *error)
{
    size_t total = tensor_count(tensor) * sizeof(float);
    for (size_t done = 0; done < total; done += CHUNK_BYTES) {
        size_t bytes = total - done < CHUNK_BYTES ? total - done : CHUNK_BYTES;
        device_download(device, chunk, (char *)tensor->data + done, bytes);
        if (compute_check(device, error) < 0 || draft_write(draft, chunk, bytes, error) < 0)
            return -1;
    }
    return 0;
}

int safetensors_save(const char *path, struct device *device, const struct tensor *tensors,
                     size_t count, json_object *metadata, struct error *error)
{
    AUTO(draft_discard) struct draft draft = {0};
    AUTO_JSON json_object *header = describe(tensors, count, metadata);
    AUTO_FREE char *chunk = NEW(char, CHUNK_BYTES, error);
    if (!header || !chunk)
        return fail_memory(error);
    if (draft_open(&draft, path, 0666, error) < 0 || write_header(&draft, header, error) < 0)
        return -1;
    for (size_t i = 0; i < count; i++)
        if (write_data(&draft, device, &tensors[i], chunk, error) < 0)
            return -1;
    return draft_commit(&draft, error);
}

int safetensors_save_integers(const char *path, const struct integer_table *tables, size_t count,
                              struct error *error)
{
    AUTO(draft_discard) struct draft draft = {0};
    AUTO_JSON json_object *header = json_object_new_object();
    size_t offset = 0;
    for (const struct integer_table *table = tables; table < tables + count; table++)
        describe_one(header, table->name, "I32", table->rows, table->columns, &offset);
    if (draft_open(&draft, path, 0666, error) < 0 || write_header(&draft, header, error) < 0)
        return -1;
    for (const struct integer_table *table = tables; table < tables + count; table++)
        if (draft_write(&draft, table->values, table->rows * table->columns * sizeof(int32_t),
                        error) < 0)
            return -1;
    return draft_commit(&draft, error);
}

void *safetensors_integers(const struct safetensors *file, const char *name, size_t count,
                           struct error *error)
{
    struct stored_tensor stored;
    if (safetensors_find(file, name, &stored, error) < 0)
        return NULL;
    if (!text_equal(stored.type, "I32") || stored.count != count) {
        error_set(error, 0, "%s: tensor '%s' should be %zu values of I32", file->path, name, count);
        return NULL;
    }
    int32_t *values = NEW(int32_t, count, error);
    return values ? memcpy(values, stored.data, stored.bytes) : NULL;
}
