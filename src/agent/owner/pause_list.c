#include "agent/owner/pause_list.h"

#include <sys/param.h>

#define VERSION 2

const struct pause *pause_list_find(const struct pause_list *list, uid_t user)
{
    for (int i = 0; i < list->count; i++)
        if (list->items[i].user == user)
            return &list->items[i];
    return NULL;
}

void pause_list_remove(struct pause_list *list, uid_t user)
{
    const struct pause *found = pause_list_find(list, user);
    if (found)
        list->items[found - list->items] = list->items[--list->count];
}

bool pause_list_put(struct pause_list *list, struct pause pause)
{
    pause_list_remove(list, pause.user);
    if (list->count == PAUSES_MAX)
        return false;
    list->items[list->count++] = pause;
    return true;
}

const struct pause *pause_list_longest(const struct pause_list *list, bool awaits_jobs)
{
    const struct pause *longest = NULL;
    for (const struct pause *pause = list->items; pause < list->items + list->count; pause++)
        if (pause->awaits_jobs == awaits_jobs && (!longest || pause->until > longest->until))
            longest = pause;
    return longest;
}

bool pause_list_advance(struct pause_list *list, int64_t now, bool has_jobs)
{
    bool has_changed = false;
    for (int i = list->count - 1; i >= 0; i--) {
        struct pause *pause = &list->items[i];
        if (pause->awaits_jobs && !has_jobs) {
            *pause = (struct pause){.user = pause->user,
                                    .until = pause->seconds ? now + pause->seconds : pause->until};
            has_changed = true;
        }
        if (pause->until <= now) {
            pause_list_remove(list, pause->user);
            has_changed = true;
        }
    }
    return has_changed;
}

json_object *pause_list_to_json(const struct pause_list *list)
{
    json_object *stored = json_object_new_object();
    json_set_integer(stored, "version", VERSION);
    json_object *entries = json_add_array(stored, "pauses");
    for (const struct pause *pause = list->items; pause < list->items + list->count; pause++) {
        json_object *entry = json_append(entries, json_object_new_object());
        json_set_integer(entry, "uid", pause->user);
        json_set_integer(entry, "until", pause->until);
        json_set_flag(entry, "awaits_jobs", pause->awaits_jobs);
        json_set_integer(entry, "seconds", pause->seconds);
    }
    return stored;
}

static void add_entry(struct pause_list *list, const json_object *entry)
{
    pause_list_put(list,
                   (struct pause){.user = (uid_t)json_integer(entry, "uid"),
                                  .awaits_jobs = json_flag(entry, "awaits_jobs"),
                                  .until = MIN(json_integer(entry, "until"), FOR_EVER),
                                  .seconds = MAX(0, MIN(json_integer(entry, "seconds"), INT_MAX))});
}

void pause_list_from_json(struct pause_list *list, const json_object *stored)
{
    list->count = 0;
    if (json_integer(stored, "version") == 1)
        add_entry(list, stored);
    JSON_FOREACH (entry, json_child(stored, "pauses"))
        add_entry(list, entry);
}
