#include "kg/lookup.h"

#include <errno.h>
#include <string.h>

#include "kg/memory.h"
#include "kg/unicode.h"
#include "lib/base/log.h"
#include "lib/base/text.h"

enum {
    MOST_CANDIDATES = 8,
    SHOWN_BYTES = 48,
    MOST_LISTED = 1000,
    NO_MATCH = ENOENT, /* the codes of errors */
    MANY_MATCHES = ENOTUNIQ,
};

struct spelling {
    char *folded;
    int32_t id;
    bool is_name; /* a label is here only to be suggested */
};

struct candidates {
    int32_t first[MOST_CANDIDATES];
    int count;
};

int lookup_open(struct lookup *lookup, const char *what, const struct vocabulary *labels,
                struct table_file names, struct error *error)
{
    *lookup = (struct lookup){.what = what, .labels = labels};
    return names_load(&lookup->names, names, what, labels, error);
}

void lookup_free(struct lookup *lookup)
{
    for (size_t i = 0; i < lookup->spelling_count; i++)
        free(lookup->spellings[i].folded);
    free(lookup->spellings);
    names_free(&lookup->names);
    vocabulary_free(&lookup->listed);
    *lookup = (struct lookup){0};
}

const char *lookup_label(const struct lookup *lookup, int id)
{
    return lookup->labels->labels[id];
}

const char *lookup_name(const struct lookup *lookup, int id)
{
    const char *name = names_text(&lookup->names, id);
    return name ? name : lookup_label(lookup, id);
}

/* A '-' at either end is a sign, as in "-1" and "CD4-", and stays. */
static char *fold(const char *text, struct error *error)
{
    char *folded =
        unicode_normalise(text, strlen(text), UTF8PROC_COMPOSE | UTF8PROC_CASEFOLD, error);
    if (!folded)
        return NULL;
    char *end = folded;
    bool parted = false;
    for (const char *at = folded; *at; at++) {
        if (*at == ' ' || *at == '_' || (*at == '-' && end > folded && at[1])) {
            parted = end > folded;
            continue;
        }
        if (parted)
            *end++ = ' ';
        parted = false;
        *end++ = *at;
    }
    *end = '\0';
    return folded;
}

static int compare_spellings(const void *left, const void *right)
{
    const struct spelling *a = left, *b = right;
    int order = strcmp(a->folded, b->folded);
    return order ? order : a->id - b->id;
}

static int add_spelling(struct lookup *lookup, int id, bool is_name, struct error *error)
{
    const char *text = is_name ? names_text(&lookup->names, id) : lookup_label(lookup, id);
    /* A stored label need not be UTF-8. */
    if (!text || unicode_check(text, strlen(text), error) < 0)
        return 0;
    char *folded = fold(text, error);
    if (!folded)
        return -1;
    lookup->spellings[lookup->spelling_count++] = (struct spelling){folded, id, is_name};
    return 0;
}

static int list_spellings(struct lookup *lookup, struct error *error)
{
    if (!(lookup->spellings = NEW(struct spelling, 2 * (size_t)lookup->labels->count, error)))
        return -1;
    for (int id = 0; id < lookup->labels->count; id++)
        if (add_spelling(lookup, id, false, error) < 0 || add_spelling(lookup, id, true, error) < 0)
            return -1;
    qsort(lookup->spellings, lookup->spelling_count, sizeof *lookup->spellings, compare_spellings);
    return 0;
}

static size_t count_spellings_before(const struct lookup *lookup, const char *folded)
{
    size_t first = 0, end = lookup->spelling_count;
    while (first < end) {
        size_t middle = first + (end - first) / 2;
        if (strcmp(lookup->spellings[middle].folded, folded) < 0)
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

static void add_candidate(struct candidates *candidates, int32_t id)
{
    for (int i = 0; i < candidates->count && i < MOST_CANDIDATES; i++)
        if (candidates->first[i] == id)
            return;
    if (candidates->count < MOST_CANDIDATES)
        candidates->first[candidates->count] = id;
    candidates->count++;
}

static void append_short(struct error *error, const char *before, const char *text,
                         const char *after)
{
    TEXT_APPEND(error->text, "%s", before);
    unicode_append_short(error->text, sizeof error->text, text, SHOWN_BYTES);
    TEXT_APPEND(error->text, "%s", after);
}

static void append_candidates(const struct lookup *lookup, const struct candidates *candidates,
                              struct error *error)
{
    for (int i = 0; i < candidates->count && i < MOST_CANDIDATES; i++) {
        int id = candidates->first[i];
        append_short(error, i ? ", '" : " '", lookup_label(lookup, id), "'");
        if (names_text(&lookup->names, id))
            append_short(error, " (", lookup_name(lookup, id), ")");
    }
    if (candidates->count > MOST_CANDIDATES)
        TEXT_APPEND(error->text, " and more");
}

/* `text` is in NFC, and is no label. */
static int find_by_name(struct lookup *lookup, const char *text, struct error *error)
{
    AUTO_FREE char *folded = fold(text, error);
    if (!folded || (!lookup->spellings && list_spellings(lookup, error) < 0))
        return -1;
    struct candidates exact = {0}, alike = {0};
    for (size_t at = count_spellings_before(lookup, folded);
         at < lookup->spelling_count && exact.count <= MOST_CANDIDATES &&
         text_equal(lookup->spellings[at].folded, folded);
         at++) {
        int id = lookup->spellings[at].id;
        if (lookup->spellings[at].is_name)
            add_candidate(text_equal(lookup_name(lookup, id), text) ? &exact : &alike, id);
    }
    const struct candidates *best = exact.count ? &exact : &alike;
    if (best->count == 1)
        return best->first[0];
    if (best->count == 0)
        return fail_code(error, NO_MATCH, "the model does not know the %s '%s'", lookup->what,
                         text);
    error_set(error, MANY_MATCHES, "more than one %s is called", lookup->what);
    append_short(error, " '", text, "'; give one of the labels");
    append_candidates(lookup, best, error);
    return -1;
}

static void append_near_misses(const struct lookup *lookup, const char *text, struct error *error)
{
    AUTO_FREE char *folded = fold(text, &(struct error){0});
    struct candidates near = {0};
    if (folded && folded[0]) {
        for (size_t at = count_spellings_before(lookup, folded);
             at < lookup->spelling_count && text_after(lookup->spellings[at].folded, folded); at++)
            add_candidate(&near, lookup->spellings[at].id);
        for (size_t at = 0; at < lookup->spelling_count && near.count <= MOST_CANDIDATES; at++)
            if (strstr(lookup->spellings[at].folded, folded))
                add_candidate(&near, lookup->spellings[at].id);
    }
    if (near.count) {
        TEXT_APPEND(error->text, "; it knows");
        append_candidates(lookup, &near, error);
        return;
    }
    TEXT_APPEND(error->text, "; its %s lists the labels",
                text_equal(lookup->what, "entity") ? "entities.txt" : "relations.txt");
    if (!lookup->names.count)
        TEXT_APPEND(error->text, ", and --%s-text gives names", lookup->what);
}

static int find_typed(struct lookup *lookup, const char *typed, bool suggests, struct error *error)
{
    int id = vocabulary_find(lookup->labels, typed);
    if (id >= 0)
        return id;
    if (unicode_check(typed, strlen(typed), error) < 0)
        return fail(error, "the %s that was asked for is not UTF-8 text", lookup->what);
    size_t size = unicode_trim(&typed, strlen(typed));
    AUTO_FREE char *text = unicode_normalise(typed, size, UTF8PROC_COMPOSE, error);
    if (!text)
        return -1;
    id = vocabulary_find(lookup->labels, text);
    if (id < 0)
        id = find_by_name(lookup, text, error);
    if (id < 0 && error->code == NO_MATCH && suggests)
        append_near_misses(lookup, text, error);
    return id;
}

int lookup_typed(struct lookup *lookup, const char *typed, struct error *error)
{
    return find_typed(lookup, typed, true, error);
}

int lookup_try(struct lookup *lookup, const char *typed)
{
    return find_typed(lookup, typed, false, &(struct error){0});
}

int lookup_cell(struct lookup *lookup, const struct table *table, const char *cell,
                struct error *error)
{
    int id = vocabulary_find(lookup->labels, cell);
    if (id >= 0)
        return id;
    if (vocabulary_find(&lookup->listed, cell) >= 0)
        return LOOKUP_SKIPPED;
    if ((id = find_by_name(lookup, cell, error)) >= 0)
        return id;
    if (error->code != NO_MATCH && error->code != MANY_MATCHES)
        return -1;
    if (lookup->listed.count == MOST_LISTED)
        return LOOKUP_SKIPPED;
    if (table)
        table_blame(table, error);
    log_line("skipped %s", error->text);
    if (vocabulary_add(&lookup->listed, cell, error) < 0)
        return -1;
    if (lookup->listed.count == MOST_LISTED)
        log_line("no more than %d such labels are listed", MOST_LISTED);
    return LOOKUP_SKIPPED;
}
