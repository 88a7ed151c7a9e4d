#include "agent/owner/term_list.h"

#include <errno.h>

#include "lib/base/text.h"
#include "lib/stage/identity.h"

static const char *const keys[] = {[TERM_HOURS] = "LendHours", [TERM_YIELD] = "YieldTo"};

static int read_term(enum term term, const char *text, struct terms *terms, struct error *error)
{
    if (term == TERM_HOURS)
        return lend_hours_parse(text, &terms->lend_hours, error);
    return yield_parse(text, &terms->yield_to, error);
}

static bool lends_no_more(enum term term, const struct terms *wanted, const struct terms *before)
{
    if (term == TERM_HOURS)
        return lend_hours_are_within(&wanted->lend_hours, &before->lend_hours);
    return (before->yield_to & ~wanted->yield_to) == 0;
}

/* `setter` is the entry that gave `before`, or NULL for eros.conf. */
static bool is_default(enum term term, const struct term_entry *setter, const struct terms *before)
{
    return !setter && term == TERM_YIELD && before->yield_to == YIELD_DEFAULT;
}

static bool is_allowed(enum term term, const struct term_entry *entry, const struct terms *wanted,
                       const struct term_entry *setter, const struct terms *before)
{
    return entry->overrules || (entry->is_at_seat && is_default(term, setter, before)) ||
           lends_no_more(term, wanted, before);
}

/* If eros.conf has changed, an entry may be allowed no longer. Then only what both allow is lent.
 */
const struct term_entry *term_list_apply(const struct term_list *list, struct terms *terms)
{
    const struct term_entry *setter = NULL;
    for (int i = 0; i < list->count; i++) {
        const struct term_entry *entry = &list->entries[i];
        struct terms wanted = *terms;
        struct error skipped;
        if (read_term(list->term, entry->text, &wanted, &skipped) < 0)
            continue;
        if (is_allowed(list->term, entry, &wanted, setter, terms)) {
            *terms = wanted;
            setter = entry;
        } else if (!lends_no_more(list->term, terms, &wanted)) {
            terms->yield_to |= wanted.yield_to;
            terms->lend_hours = lend_hours_shared(&wanted.lend_hours, &terms->lend_hours);
            setter = entry;
        }
    }
    return setter;
}

static int refuse(enum term term, const struct term_entry *setter, const struct terms *before,
                  struct error *error)
{
    char name[IDENTITY_NAME_SIZE];
    char uses[YIELD_TEXT_SIZE];
    if (is_default(term, setter, before))
        return fail_code(error, EACCES,
                         "only the person at this machine's screen, root, or one of the Owners in "
                         "eros.conf may leave out any of %s",
                         yield_text(uses, YIELD_DEFAULT));
    if (setter)
        return fail_code(error, EACCES, "only %s, who has set %s, may loosen it",
                         identity_name(name, setter->user), keys[term]);
    return fail_code(error, EACCES,
                     "only root, or one of the Owners in eros.conf, may loosen the %s that it sets",
                     keys[term]);
}

int term_list_put(struct term_list *list, const struct term_entry *entry,
                  const struct terms *configured, struct error *error)
{
    struct term_list others = {.term = list->term};
    for (int i = 0; i < list->count && !entry->overrules; i++)
        if (list->entries[i].user != entry->user)
            others.entries[others.count++] = list->entries[i];
    if (*entry->text) {
        struct terms before = *configured;
        const struct term_entry *setter = term_list_apply(&others, &before);
        struct terms wanted = before;
        if (read_term(list->term, entry->text, &wanted, error) < 0) {
            error->code = EINVAL;
            return fail_in(error, "%s cannot be '%s'", keys[list->term], entry->text);
        }
        if (!is_allowed(list->term, entry, &wanted, setter, &before))
            return refuse(list->term, setter, &before, error);
        if (others.count == TERM_ENTRIES_MAX)
            return fail(error, "%d others have set %s already", others.count, keys[list->term]);
        others.entries[others.count++] = *entry;
    }
    *list = others;
    return 0;
}

json_object *term_list_to_json(const struct term_list *list)
{
    json_object *entries = json_object_new_array();
    for (int i = 0; i < list->count; i++) {
        json_object *entry = json_append(entries, json_object_new_object());
        json_set_integer(entry, "uid", list->entries[i].user);
        json_set_flag(entry, "overrules", list->entries[i].overrules);
        json_set_flag(entry, "is_at_seat", list->entries[i].is_at_seat);
        json_set_text(entry, "value", list->entries[i].text);
    }
    return entries;
}

void term_list_from_json(struct term_list *list, const json_object *entries)
{
    list->count = 0;
    JSON_FOREACH (stored, entries) {
        if (list->count == TERM_ENTRIES_MAX)
            return;
        struct term_entry *entry = &list->entries[list->count++];
        entry->user = (uid_t)json_integer(stored, "uid");
        entry->overrules = json_flag(stored, "overrules");
        entry->is_at_seat = json_flag(stored, "is_at_seat");
        TEXT_PUT(entry->text, "%s", json_text(stored, "value"));
    }
}
