/* What a node and erosd read of each other in a transfer: manifests, bundles and lists of pieces.
 */
#include <assert.h>
#include <string.h>
#include <sys/stat.h>

#include "base/path.h"
#include "base/text.h"
#include "stage/bundle.h"
#include "stage/manifest.h"
#include "stage/pieces.h"
#include "tests/fuzz/fuzz.h"

static void check_entry(const struct manifest *manifest, const struct entry *entry)
{
    AUTO_FREE char *framed = text_format("/%s/", entry->path);
    assert(!strstr(framed, "/../") && !strstr(framed, "//"));
    assert(!(entry->mode & ~ACCESSPERMS) && manifest_find(manifest, entry->path) == entry);
    assert(entry->is_folder || (digest_is_valid(entry->digest) && entry->size >= 0));
}

static void read_manifest(const char *text, size_t size)
{
    struct error error;
    AUTO_JSON json_object *object = json_parse(text, size, &error);
    AUTO_MANIFEST struct manifest manifest = {0};
    if (!object || manifest_from_json(&manifest, object, &error) < 0)
        return;
    AUTO_JSON json_object *written = manifest_to_json(&manifest);
    const char *line = json_line(written);
    AUTO_JSON json_object *parsed = json_parse(line, strlen(line), &error);
    AUTO_MANIFEST struct manifest again = {0};
    AUTO_MANIFEST struct manifest merged = {0};
    int status = manifest_from_json(&again, parsed, &error);
    status |= manifest_merge(&merged, &manifest, &again, 1, &error);
    assert(status == 0 && again.count == manifest.count && merged.count == manifest.count);
    for (size_t i = 0; i < manifest.count; i++) {
        check_entry(&manifest, &manifest.entries[i]);
        assert(manifest_holds(&merged, &manifest.entries[i]));
    }
}

static void read_bundle(const char *data, size_t size)
{
    const char *end = data + size;
    const char *blob;
    size_t blob_size;
    while (bundle_next(&data, &size, &blob, &blob_size))
        assert(blob + blob_size == data && data + size == end);
}

/* Matches the list against its own first half. */
static void read_pieces(char *data, size_t size)
{
    int64_t file_size = (int64_t)(size + 1) << size % 32;
    AUTO_STOCK struct stock stock = {0};
    stock_add(&stock, "source", &(struct pieces){data, size / 2});
    AUTO_FREE struct span *spans = stock_match(&stock, &(struct pieces){data, size}, file_size);
    int64_t start = 0;
    for (const struct span *span = spans; start < file_size; start = span++->end)
        assert(span->end > start && span->end <= file_size && start + span->shift >= 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FREE char *text = fuzz_text(data, size);
    read_manifest(text, size);
    read_bundle((const char *)data, size);
    read_pieces(text, size);
    return 0;
}
