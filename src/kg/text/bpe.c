#include "kg/text/bpe.h"

#include <string.h>

#include "kg/memory.h"
#include "lib/base/text.h"

enum {
    NONE = -1
};

struct merge {
    int32_t left, right, rank, merged;
};

struct bpe {
    json_object *vocabulary;
    struct merge *merges; /* sorted by left, then right */
    size_t merge_count;
    int32_t unknown;
    bool byte_fallback, fuse_unknown, whole_words_first;
};

/* A word being merged: a linked list of symbols, and a heap of the merges that may apply. */
struct symbol {
    int32_t id, previous, next;
};

struct candidate {
    const struct merge *merge;
    int32_t at;
};

struct word {
    struct symbol *symbols;
    struct candidate *heap;
    int32_t count;
    size_t waiting;
};

int tokens_add(struct tokens *tokens, int32_t id, struct error *error)
{
    if (memory_make_room(&tokens->ids, tokens->count, sizeof id, error) < 0)
        return -1;
    tokens->ids[tokens->count++] = id;
    return 0;
}

static int32_t find_token(const struct bpe *bpe, const char *text)
{
    json_object *id = json_child(bpe->vocabulary, text);
    return json_object_is_type(id, json_type_int) ? json_object_get_int(id) : NONE;
}

static int compare_merges(const void *first, const void *second)
{
    const struct merge *a = first, *b = second;
    if (a->left != b->left)
        return a->left < b->left ? -1 : 1;
    return (a->right > b->right) - (a->right < b->right);
}

static int compare_ranked_merges(const void *first, const void *second)
{
    const struct merge *a = first, *b = second;
    int order = compare_merges(a, b);
    return order ? order : a->rank - b->rank;
}

/* As in `tokenizers`, a pair that is listed twice has its later rank. */
static void sort_merges(struct bpe *bpe)
{
    qsort(bpe->merges, bpe->merge_count, sizeof *bpe->merges, compare_ranked_merges);
    size_t kept = 0;
    for (size_t i = 0; i < bpe->merge_count; i++)
        if (i + 1 == bpe->merge_count || compare_merges(&bpe->merges[i], &bpe->merges[i + 1]) != 0)
            bpe->merges[kept++] = bpe->merges[i];
    bpe->merge_count = kept;
}

/* A merge is "left right" in older files and ["left", "right"] in newer ones. */
static int read_merge(const struct bpe *bpe, json_object *entry, struct merge *merge,
                      struct error *error)
{
    const char *left = json_object_get_string(json_at(entry, 0));
    const char *right = json_object_get_string(json_at(entry, 1));
    size_t left_size = left ? strlen(left) : 0;
    if (json_object_is_type(entry, json_type_string)) {
        left = json_object_get_string(entry);
        left_size = strcspn(left, " ");
        right = left[left_size] ? left + left_size + 1 : NULL;
    }
    if (!left || !right)
        return fail(error, "merge %d is not a pair of tokens", merge->rank + 1);

    AUTO_FREE char *joined = text_format("%.*s%s", (int)left_size, left, right);
    if (!joined)
        return fail_memory(error);
    merge->merged = find_token(bpe, joined);
    merge->right = find_token(bpe, right);
    joined[left_size] = '\0';
    merge->left = find_token(bpe, joined);
    if (merge->left < 0 || merge->right < 0 || merge->merged < 0)
        return fail(error, "merge %d uses a token that the vocabulary lacks", merge->rank + 1);
    return 0;
}

static int read_model(struct bpe *bpe, json_object *model, struct error *error)
{
    if (!text_equal(json_text(model, "type"), "BPE"))
        return fail(error, "model \"%s\" is not supported, only BPE", json_text(model, "type"));
    static const char *const refused[] = {"dropout", "continuing_subword_prefix",
                                          "end_of_word_suffix"};
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        if (json_object_get_boolean(json_child(model, refused[i])))
            return fail(error, "the option %s is not supported", refused[i]);

    bpe->vocabulary = json_object_get(json_child(model, "vocab"));
    if (!json_object_is_type(bpe->vocabulary, json_type_object))
        return fail(error, "the model has no vocab");
    json_object_object_foreach (bpe->vocabulary, token, id)
        if (!json_object_is_type(id, json_type_int))
            return fail(error, "the id of \"%s\" in vocab is not a whole number", token);
    bpe->unknown = find_token(bpe, json_text(model, "unk_token"));
    bpe->byte_fallback = json_flag(model, "byte_fallback");
    bpe->fuse_unknown = json_flag(model, "fuse_unk");
    bpe->whole_words_first = json_flag(model, "ignore_merges");

    json_object *merges = json_child(model, "merges");
    bpe->merge_count = json_count(merges);
    bpe->merges = calloc(bpe->merge_count + 1, sizeof *bpe->merges);
    if (!bpe->merges)
        return fail_memory(error);
    for (size_t i = 0; i < bpe->merge_count; i++) {
        bpe->merges[i].rank = (int32_t)i;
        if (read_merge(bpe, json_at(merges, i), &bpe->merges[i], error) < 0)
            return -1;
    }
    sort_merges(bpe);
    return 0;
}

struct bpe *bpe_create(json_object *model, struct error *error)
{
    struct bpe *bpe = calloc(1, sizeof *bpe);
    if ((bpe ? read_model(bpe, model, error) : fail_memory(error)) == 0)
        return bpe;
    bpe_destroy(bpe);
    return NULL;
}

void bpe_destroy(struct bpe *bpe)
{
    if (!bpe)
        return;
    json_object_put(bpe->vocabulary);
    free(bpe->merges);
    free(bpe);
}

static void add_symbol(struct word *word, int32_t id)
{
    word->symbols[word->count] = (struct symbol){id, word->count - 1, word->count + 1};
    word->count++;
}

static bool add_bytes(const struct bpe *bpe, struct word *word, const char *character)
{
    int32_t start = word->count;
    for (; *character; character++) {
        char name[8];
        TEXT_PUT(name, "<0x%02X>", (unsigned char)*character);
        int32_t id = find_token(bpe, name);
        if (id < 0) {
            word->count = start;
            return false;
        }
        add_symbol(word, id);
    }
    return true;
}

static void add_characters(const struct bpe *bpe, struct word *word, const char *text)
{
    bool after_unknown = false;
    while (*text) {
        char character[5] = {*text++};
        for (size_t size = 1; size < 4 && (*text & 0xC0) == 0x80; size++)
            character[size] = *text++;

        int32_t id = find_token(bpe, character);
        bool unknown = id < 0 && !(bpe->byte_fallback && add_bytes(bpe, word, character));
        if (id >= 0)
            add_symbol(word, id);
        else if (unknown && bpe->unknown >= 0 && !(after_unknown && bpe->fuse_unknown))
            add_symbol(word, bpe->unknown);
        after_unknown = unknown;
    }
}

static bool comes_first(struct candidate a, struct candidate b)
{
    return a.merge->rank != b.merge->rank ? a.merge->rank < b.merge->rank : a.at < b.at;
}

/* Queues the merge, if there is one, of the symbol `at` with the next. */
static void offer(const struct bpe *bpe, struct word *word, int32_t at)
{
    if (at < 0 || word->symbols[at].next == word->count)
        return;
    struct merge pair = {.left = word->symbols[at].id,
                         .right = word->symbols[word->symbols[at].next].id};
    struct candidate candidate = {
        bsearch(&pair, bpe->merges, bpe->merge_count, sizeof pair, compare_merges), at};
    if (!candidate.merge)
        return;
    size_t hole = word->waiting++;
    for (; hole && comes_first(candidate, word->heap[(hole - 1) / 2]); hole = (hole - 1) / 2)
        word->heap[hole] = word->heap[(hole - 1) / 2];
    word->heap[hole] = candidate;
}

static struct candidate take_first(struct word *word)
{
    struct candidate first = word->heap[0], last = word->heap[--word->waiting];
    size_t hole = 0;
    for (size_t child = 1; child < word->waiting; hole = child, child = 2 * child + 1) {
        if (child + 1 < word->waiting && comes_first(word->heap[child + 1], word->heap[child]))
            child++;
        if (!comes_first(word->heap[child], last))
            break;
        word->heap[hole] = word->heap[child];
    }
    word->heap[hole] = last;
    return first;
}

static void merge_all(const struct bpe *bpe, struct word *word)
{
    for (int32_t at = 0; at < word->count; at++)
        offer(bpe, word, at);
    while (word->waiting) {
        struct candidate candidate = take_first(word);
        struct symbol *left = &word->symbols[candidate.at];
        if (left->id != candidate.merge->left || left->next == word->count)
            continue;
        struct symbol *right = &word->symbols[left->next];
        if (right->id != candidate.merge->right)
            continue;
        left->id = candidate.merge->merged;
        left->next = right->next;
        right->id = NONE;
        if (left->next < word->count)
            word->symbols[left->next].previous = candidate.at;
        offer(bpe, word, left->previous);
        offer(bpe, word, candidate.at);
    }
}

int bpe_encode(const struct bpe *bpe, const char *text, struct tokens *tokens, struct error *error)
{
    size_t size = strlen(text);
    AUTO_FREE struct symbol *symbols = NEW(struct symbol, size + 1, error);
    /* Each merge takes one candidate and offers two at most. */
    AUTO_FREE struct candidate *heap = NEW(struct candidate, 2 * size + 1, error);
    if (!symbols || !heap)
        return -1;
    int32_t whole = bpe->whole_words_first ? find_token(bpe, text) : NONE;
    if (whole >= 0)
        return tokens_add(tokens, whole, error);

    struct word merging = {.symbols = symbols, .heap = heap};
    add_characters(bpe, &merging, text);
    merge_all(bpe, &merging);
    for (int32_t at = 0; at < merging.count; at = symbols[at].next)
        if (tokens_add(tokens, symbols[at].id, error) < 0)
            return -1;
    return 0;
}
