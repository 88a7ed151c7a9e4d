#include "kg/vocabulary.h"

#include <string.h>

#include "kg/memory.h"
#include "kg/unicode.h"
#include "lib/base/cleanup.h"
#include "lib/base/file.h"
#include "lib/base/text.h"

static const size_t MAX_FILE_BYTES = (size_t)8 << 30;

void vocabulary_free(struct vocabulary *vocabulary)
{
    for (int i = 0; i < vocabulary->count; i++)
        free(vocabulary->labels[i]);
    free(vocabulary->labels);
    free(vocabulary->slots);
    *vocabulary = (struct vocabulary){0};
}

/* The slot that holds the label, or the empty one that would. */
static int32_t *find_slot(const struct vocabulary *vocabulary, const char *label)
{
    uint64_t hash = text_hash(TEXT_HASH_START, label);
    for (hash ^= hash >> 32;; hash++) {
        int32_t *slot = &vocabulary->slots[hash & (vocabulary->slot_count - 1)];
        if (*slot == 0 || strcmp(vocabulary->labels[*slot - 1], label) == 0)
            return slot;
    }
}

int vocabulary_find(const struct vocabulary *vocabulary, const char *label)
{
    return vocabulary->count ? *find_slot(vocabulary, label) - 1 : -1;
}

static int grow(struct vocabulary *vocabulary, struct error *error)
{
    int slot_count = vocabulary->slot_count ? 2 * vocabulary->slot_count : 64;
    char **labels = reallocarray(vocabulary->labels, slot_count / 2, sizeof *labels);
    if (!labels)
        return fail_memory(error);
    vocabulary->labels = labels;
    int32_t *slots = calloc(slot_count, sizeof *slots);
    if (!slots)
        return fail_memory(error);
    free(vocabulary->slots);
    vocabulary->slots = slots;
    vocabulary->slot_count = slot_count;
    for (int i = 0; i < vocabulary->count; i++)
        *find_slot(vocabulary, labels[i]) = i + 1;
    return 0;
}

int vocabulary_add(struct vocabulary *vocabulary, const char *label, struct error *error)
{
    int id = vocabulary_find(vocabulary, label);
    if (id >= 0)
        return id;
    if (vocabulary->count == VOCABULARY_MAX_LABELS)
        return fail(error, "more than the limit of %d different labels", VOCABULARY_MAX_LABELS);
    if (vocabulary->count == vocabulary->slot_count / 2 && grow(vocabulary, error) < 0)
        return -1;
    id = vocabulary->count;
    if (!(vocabulary->labels[id] = strdup(label)))
        return fail_memory(error);
    *find_slot(vocabulary, label) = ++vocabulary->count;
    return id;
}

static int compare_labels(const void *left, const void *right)
{
    return strverscmp(*(char *const *)left, *(char *const *)right);
}

int32_t *vocabulary_sort(struct vocabulary *vocabulary, struct error *error)
{
    int count = vocabulary->count;
    AUTO_FREE char **sorted = NEW(char *, count, error);
    int32_t *new_ids = sorted ? NEW(int32_t, count, error) : NULL;
    if (!new_ids)
        return NULL;
    for (int i = 0; i < count; i++)
        sorted[i] = vocabulary->labels[i];
    qsort(sorted, count, sizeof *sorted, compare_labels);
    for (int i = 0; i < count; i++)
        new_ids[vocabulary_find(vocabulary, sorted[i])] = i;
    for (int i = 0; i < count; i++)
        vocabulary->labels[i] = sorted[i];
    for (int i = 0; i < vocabulary->slot_count; i++)
        if (vocabulary->slots[i])
            vocabulary->slots[i] = new_ids[vocabulary->slots[i] - 1] + 1;
    return new_ids;
}

int vocabulary_save(const struct vocabulary *vocabulary, const char *folder, const char *name,
                    struct error *error)
{
    size_t size = 0;
    for (int i = 0; i < vocabulary->count; i++)
        size += strlen(vocabulary->labels[i]) + 1;
    AUTO_FREE char *path = text_format("%s/%s", folder, name);
    AUTO_FREE char *text = NEW(char, size + 1, error);
    if (!path || !text)
        return fail_memory(error);
    char *end = text;
    for (int i = 0; i < vocabulary->count; i++)
        end = stpcpy(stpcpy(end, vocabulary->labels[i]), "\n");
    return file_replace(path, text, size, 0666, error);
}

/* Tables give labels trimmed, so stored ones are trimmed too, unless two would become one. */
static int trim_labels(struct vocabulary *vocabulary, struct error *error)
{
    AUTO(vocabulary_free) struct vocabulary stored = *vocabulary;
    *vocabulary = (struct vocabulary){0};
    for (int id = 0; id < stored.count; id++) {
        const char *start = stored.labels[id];
        size_t length = unicode_trim(&start, strlen(start));
        AUTO_FREE char *trimmed = text_format("%.*s", (int)length, start);
        if (!trimmed)
            return fail_memory(error);
        bool taken =
            vocabulary_find(&stored, trimmed) >= 0 || vocabulary_find(vocabulary, trimmed) >= 0;
        if (vocabulary_add(vocabulary, taken ? stored.labels[id] : trimmed, error) < 0)
            return -1;
    }
    return 0;
}

int vocabulary_load(struct vocabulary *vocabulary, const char *folder, const char *name,
                    struct error *error)
{
    AUTO_FREE char *path = text_format("%s/%s", folder, name);
    if (!path)
        return fail_memory(error);
    AUTO_FREE char *text = file_read(path, MAX_FILE_BYTES, NULL, error);
    if (!text)
        return -1;
    char *rest;
    bool padded = false;
    for (char *label = strtok_r(text, "\r\n", &rest); label;
         label = strtok_r(NULL, "\r\n", &rest)) {
        int next = vocabulary->count, id = vocabulary_add(vocabulary, label, error);
        if (id < 0)
            return -1;
        if (id != next)
            return fail(error, "%s lists '%s' twice", path, label);
        padded |= unicode_trim(&(const char *){label}, strlen(label)) < strlen(label);
    }
    return padded ? trim_labels(vocabulary, error) : 0;
}
