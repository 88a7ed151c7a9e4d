/*
 * What people have set for one of a node's terms, in the order in which they did. Each person has
 * one entry. An entry may lend no more than those before it, so the last is in force, and taking
 * one's own back restores the others'. A value in eros.conf counts as the admin's entry; a default
 * binds all but the person at the machine's own screen. These functions have no lock, clock or
 * file.
 */
#ifndef EROS_AGENT_OWNER_TERM_LIST_H
#define EROS_AGENT_OWNER_TERM_LIST_H

#include "lib/base/json.h"
#include "lib/config/terms.h"

#define TERM_ENTRIES_MAX 16

enum term {
    TERM_HOURS,
    TERM_YIELD,
    TERM_COUNT,
};

struct term_entry {
    uid_t user;
    bool overrules;  /* it is root's or an owner's, so nothing before it binds it */
    bool is_at_seat; /* its user was, on setting it */
    char text[SETTING_MAX];
};

struct term_list {
    enum term term;
    struct term_entry entries[TERM_ENTRIES_MAX];
    int count;
};

/* Changes this term in eros.conf's `terms`. Returns the entry in force, or NULL if none is. */
const struct term_entry *term_list_apply(const struct term_list *list, struct terms *terms);

/* An entry without a text takes its user's back. The list is unchanged if it fails. */
int term_list_put(struct term_list *list, const struct term_entry *entry,
                  const struct terms *configured, struct error *error);

json_object *term_list_to_json(const struct term_list *list);
void term_list_from_json(struct term_list *list, const json_object *entries);

#endif
