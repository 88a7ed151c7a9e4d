#include "lib/job/places.h"

#include <libgen.h>
#include <string.h>

#include "lib/base/path.h"
#include "lib/base/text.h"
#include "lib/job/job_paths.h"

static void place_release(struct place *place)
{
    free(place->path);
    free(place->source);
}

void places_release(struct places *places)
{
    for (size_t i = 0; i < places->count; i++)
        place_release(&places->items[i]);
    free(places->items);
}

/* Copies the texts. */
static int add(struct places *places, struct place place, struct error *error)
{
    if (*place.path != '/' || path_is_of_system(place.path))
        return 0;
    struct place *items = reallocarray(places->items, places->count + 1, sizeof *items);
    if (!items)
        return fail_memory(error);
    places->items = items;
    place.path = strdup(place.path);
    place.source = strdup(place.source ? place.source : "");
    items[places->count++] = place;
    return place.path && place.source ? 0 : fail_memory(error);
}

static int add_work(struct places *places, const json_object *record, const char *full,
                    bool is_required, struct error *error)
{
    const char *source = path_below(full, job_root(record));
    if (!source)
        return 0;
    return add(
        places,
        (struct place){PLACE_OF_WORK, (char *)full, (char *)source, .is_required = is_required},
        error);
}

static bool is_in_project(const char *full, const json_object *record)
{
    return path_below(full, json_text(record, "submit_dir")) ||
           path_below(full, json_text(record, "project"));
}

static int add_named(struct places *places, const json_object *record,
                     bool (*is_folder)(const void *context, const char *path), const void *context,
                     struct error *error)
{
    static const char *const lists[] = {"inputs", "outputs", "checkpoints", "live"};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        JSON_FOREACH (item, json_child(record, lists[i])) {
            const char *path = json_object_get_string(item);
            char full[PATH_MAX];
            if (!job_path_full(full, record, path) || is_in_project(full, record))
                continue;
            bool is_at_top = !strchr(full + 1, '/');
            const char *folder = is_at_top || is_folder(context, path) ? full : dirname(full);
            if (add_work(places, record, folder, true, error) < 0)
                return -1;
        }
    return 0;
}

/* Shows once more, by way of the alias, as much of a place as lies in the `real` folder. */
static int add_alias(struct places *places, struct place place, const json_object *record,
                     const char *alias, const char *real, struct error *error)
{
    const char *shared = path_below(real, place.path) ? real : place.path;
    const char *rest = path_below(shared, real);
    char full[PATH_MAX];
    /* A link in the project travels with it. */
    if (!rest || !path_join(full, alias, rest) || is_in_project(full, record))
        return 0;
    char *source = (char *)path_below(shared, job_root(record));
    return add(places, (struct place){PLACE_OF_WORK, full, .source = source}, error);
}

static int add_aliases(struct places *places, const json_object *record, struct error *error)
{
    size_t count = places->count;
    json_object *aliases = json_child(record, "aliases");
    if (!json_object_is_type(aliases, json_type_object))
        return 0;
    json_object_object_foreach (aliases, alias, real)
        for (size_t i = 0; i < count; i++)
            if (add_alias(places, places->items[i], record, alias, json_object_get_string(real),
                          error) < 0)
                return -1;
    return 0;
}

static int add_home(struct places *places, const json_object *record,
                    bool (*is_folder)(const void *context, const char *path), const void *context,
                    struct error *error)
{
    char *home = (char *)json_text(record, "home");
    char cache[PATH_MAX];
    if (path_is_of_system(home) || !*home || !path_join(cache, home, ".cache"))
        return 0;
    if (add(places, (struct place){PLACE_OF_HOME, .path = home}, error) < 0)
        return -1;
    /* A job that is submitted from the home itself may have brought its own. */
    const char *brought = is_in_project(cache, record) ? path_below(cache, job_root(record)) : NULL;
    if (brought && is_folder(context, brought))
        return 0;
    return add(places, (struct place){PLACE_OF_CACHE, .path = cache}, error);
}

static int by_path(const void *left, const void *right)
{
    const struct place *first = left;
    const struct place *second = right;
    int order = strcmp(first->path, second->path);
    return order ? order : (int)first->kind - (int)second->kind;
}

/* Whether the place that it would be mounted in shows the same there anyway. */
static bool is_shown_by(const struct place *outer, const struct place *place)
{
    const char *rest = path_below(place->path, outer->path);
    if (outer->kind != PLACE_OF_WORK)
        return false;
    if (place->kind != PLACE_OF_WORK)
        return place->kind == PLACE_OF_HOME || text_equal(rest, ".");
    char joined[PATH_MAX];
    char source[PATH_MAX];
    return TEXT_PUT(joined, "%s/%s", outer->source, rest) && path_normalise(source, joined) &&
           text_equal(source, place->source);
}

static void drop_repeats(struct places *places)
{
    size_t kept = 0;
    for (size_t i = 0; i < places->count; i++) {
        struct place *place = &places->items[i];
        struct place *outer = NULL;
        for (size_t k = 0; k < kept; k++)
            if (path_below(place->path, places->items[k].path))
                outer = &places->items[k];
        if (outer && is_shown_by(outer, place)) {
            outer->is_required |= place->is_required;
            place_release(place);
        } else {
            places->items[kept++] = *place;
        }
    }
    places->count = kept;
}

/* A script that is only submitted from the home may need what its user has installed in theirs. */
static bool yields(const struct place *place, const json_object *record)
{
    if (place->kind != PLACE_OF_WORK)
        return true;
    return text_equal(place->path, json_text(record, "home")) && !place->is_required &&
           !json_child(record, "project");
}

int places_find(struct places *places, const json_object *record,
                bool (*is_folder)(const void *context, const char *path), const void *context,
                struct error *error)
{
    if (add_work(places, record, json_text(record, "submit_dir"), false, error) < 0 ||
        add_work(places, record, json_text(record, "project"), false, error) < 0 ||
        add_named(places, record, is_folder, context, error) < 0 ||
        add_aliases(places, record, error) < 0 ||
        add_home(places, record, is_folder, context, error) < 0)
        return -1;
    if (places->count > 0)
        qsort(places->items, places->count, sizeof *places->items, by_path);
    drop_repeats(places);
    for (size_t i = 0; i < places->count; i++)
        places->items[i].yields = yields(&places->items[i], record);
    return 0;
}
