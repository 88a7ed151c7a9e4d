/* What a node and erosd read of each other: manifests, bundles and lists of pieces. */
#include <assert.h>
#include <string.h>
#include <sys/stat.h>

#include "lib/base/path.h"
#include "lib/base/text.h"
#include "lib/stage/bundle.h"
#include "lib/stage/checkpoint.h"
#include "lib/stage/pieces.h"
#include "tests/fuzz/fuzz.h"

static void check_entry(const struct manifest *manifest, const struct entry *entry)
{
    AUTO_FREE char *framed = text_format("/%s/", entry->path);
    assert(!strstr(framed, "/../") && !strstr(framed, "//"));
    assert(!(entry->mode & ~(entry->is_folder ? FOLDER_MODES : ACCESSPERMS)) &&
           manifest_find(manifest, entry->path) == entry);
    assert(!entry_is_file(entry) || (digest_is_valid(entry->digest) && entry->size >= 0));
    assert(path_is_within(entry->path, "data") == !!text_after(framed, "/data/"));
}

/* An unfit one counts as empty. */
static struct manifest read_manifest(const char *text)
{
    struct error error;
    AUTO_JSON json_object *object = text ? json_parse(text, strlen(text), &error) : NULL;
    struct manifest manifest = {0};
    if (!object || manifest_from_json(&manifest, object, &error) < 0)
        manifest_release(&manifest);
    AUTO_JSON json_object *written = manifest_to_json(&manifest);
    const char *line = json_line(written);
    AUTO_JSON json_object *parsed = json_parse(line, strlen(line), &error);
    AUTO_MANIFEST struct manifest again = {0};
    assert(manifest_from_json(&again, parsed, &error) == 0 && again.count == manifest.count);
    for (size_t i = 0; i < manifest.count; i++) {
        check_entry(&manifest, &manifest.entries[i]);
        assert(manifest_holds(&again, &manifest.entries[i]));
    }
    return manifest;
}

static void merge_parts(const struct manifest *parts, size_t count)
{
    struct error error;
    AUTO_MANIFEST struct manifest merged = {0};
    assert(checkpoint_merge(&merged, parts, count, &error) == 0);
    for (size_t i = 0; i < merged.count; i++) {
        const struct entry *entry = &merged.entries[i];
        check_entry(&merged, entry);
        assert(!entry->is_inherited);
        for (size_t other = 0; !entry->is_folder && other < merged.count; other++)
            assert(other == i || !path_is_within(merged.entries[other].path, entry->path));
    }
}

/* The lines are a checkpoint, and what two nodes have made of it. */
static void merge_manifests(char *text)
{
    struct error error;
    AUTO_MANIFEST struct manifest base = read_manifest(strsep(&text, "\n"));
    AUTO_MANIFEST struct manifest first = read_manifest(strsep(&text, "\n"));
    AUTO_MANIFEST struct manifest second = read_manifest(text);
    merge_parts((struct manifest[]){first, second}, 2);
    AUTO_MANIFEST struct manifest merged = {0};
    assert(manifest_merge(&merged, &base, (struct manifest[]){first, second}, 2, &error) == 0);
    for (size_t i = 0; i < merged.count; i++) {
        const struct entry *entry = &merged.entries[i];
        check_entry(&merged, entry);
        int holders = manifest_holds(&first, entry) + manifest_holds(&second, entry);
        assert(holders > manifest_holds(&base, entry));
    }
    for (size_t i = 0; i < first.count; i++)
        assert(manifest_holds(&base, &first.entries[i]) ||
               manifest_holds(&merged, &first.entries[i]));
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
    read_bundle((const char *)data, size);
    read_pieces(text, size);
    merge_manifests(text);
    return 0;
}
