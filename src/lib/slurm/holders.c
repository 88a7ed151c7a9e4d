#include "lib/slurm/holders.h"

#include <inttypes.h>
#include <limits.h>

#include "lib/base/text.h"
#include "lib/base/thread.h"
#include "lib/job/job_paths.h"

/* {"version": 1, "inputs": {KEY: {NODE: LAST_USE}}}, the key that was staged last at the end. */
#define HOLDERS_VERSION 1
#define KEYS_MAX 128 /* slurmctld reads the file under its locks */
#define FILE_BYTES_MAX (1 << 20)

void holders_key(char key[HOLDERS_KEY_SIZE], uid_t uid, const json_object *record)
{
    json_object *inputs = json_child(record, "inputs");
    uint64_t hash = text_hash(TEXT_HASH_START ^ (uint64_t)uid << 8, job_root(record));
    *key = '\0';
    JSON_FOREACH (path, inputs)
        hash = text_hash(hash, json_object_get_string(path));
    if (json_count(inputs) > 0)
        text_put(key, HOLDERS_KEY_SIZE, "%016" PRIx64, hash);
}

json_object *holders_load(const char *state_dir)
{
    char path[PATH_MAX];
    struct error absent;
    TEXT_PUT(path, "%s/" HOLDERS_FILE, state_dir);
    AUTO_JSON json_object *file = json_load(path, FILE_BYTES_MAX, &absent);
    json_object *holders = json_child(file, "inputs");
    return json_integer(file, "version") == HOLDERS_VERSION &&
                   json_object_is_type(holders, json_type_object)
               ? json_object_get(holders)
               : NULL;
}

static int count_of(const json_object *object)
{
    return json_object_is_type(object, json_type_object) ? json_object_object_length(object) : 0;
}

static void drop_first(json_object *object)
{
    json_object_object_foreach (object, key, value) {
        (void)value;
        json_object_object_del(object, key);
        return;
    }
}

static void forget_evicted(json_object *holders, const struct holding *holding)
{
    json_object_object_foreach (holders, key, nodes) {
        if (count_of(nodes) > 0 && json_integer(nodes, holding->node) <= holding->horizon)
            json_object_object_del(nodes, holding->node);
        if (count_of(nodes) == 0)
            json_object_object_del(holders, key);
    }
}

static void add_holder(json_object *holders, const struct holding *holding)
{
    json_object *nodes = json_object_get(json_child(holders, holding->key));
    nodes = nodes ? nodes : json_object_new_object();
    if (json_child(nodes, holding->node) || count_of(nodes) < HOLDERS_MAX)
        json_set_integer(nodes, holding->node, holding->began);
    json_object_object_del(holders, holding->key);
    json_set(holders, holding->key, nodes);
    if (count_of(holders) > KEYS_MAX)
        drop_first(holders);
}

int holders_note(const char *state_dir, const struct holding *holding, struct error *error)
{
    static pthread_mutex_t writing = PTHREAD_MUTEX_INITIALIZER;
    HOLD(&writing);
    AUTO_JSON json_object *before = holders_load(state_dir);
    AUTO_JSON json_object *holders = NULL;
    if (!before)
        before = json_object_new_object();
    if (!before || json_object_deep_copy(before, &holders, NULL) < 0)
        return fail_memory(error);
    forget_evicted(holders, holding);
    if (*holding->key)
        add_holder(holders, holding);
    if (json_object_equal(before, holders))
        return 0;
    char path[PATH_MAX];
    TEXT_PUT(path, "%s/" HOLDERS_FILE, state_dir);
    AUTO_JSON json_object *file = json_object_new_object();
    json_set_integer(file, "version", HOLDERS_VERSION);
    json_set(file, "inputs", json_object_get(holders));
    return json_save(path, file, 0644, error);
}

const char *holders_list(char list[HOLDERS_LIST_SIZE], const json_object *holders, const char *key)
{
    json_object *nodes = json_child(holders, key);
    *list = '\0';
    if (count_of(nodes) == 0)
        return list;
    json_object_object_foreach (nodes, name, last_use) {
        (void)last_use;
        text_append(list, HOLDERS_LIST_SIZE, "%s%s", *list ? "," : "", name);
    }
    return list;
}
