#include "erosd/state/attempt_store.h"

#include <fcntl.h>
#include <glob.h>
#include <string.h>

#include "erosd/state/attempt_row.h"
#include "lib/base/file.h"
#include "lib/base/log.h"
#include "lib/base/text.h"

#define SPARE_BYTES_MAX (64 << 20)

static void spare_path(char path[PATH_MAX], const struct controller *controller, const char *name)
{
    text_put(path, PATH_MAX, "%s/private/attempts/%s", controller->config.state_dir, name);
}

/* An outdated spare would be worse than none: its job might be delivered twice. */
static void write_spare(const struct controller *controller, const struct attempt *attempt,
                        json_object *row)
{
    char path[PATH_MAX];
    char draft[PATH_MAX];
    spare_path(path, controller, attempt->key);
    spare_path(draft, controller, ".draft");
    unlink(path);
    if (attempt->phase == PHASE_RETIRED)
        return;
    const char *text = json_line(row);
    AUTO_CLOSE int fd = open(draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (fd >= 0 && file_write_all(fd, text, strlen(text)) == 0)
        rename(draft, path);
}

int attempt_store(struct controller *controller, const struct attempt *attempt, bool with_spare,
                  struct error *error)
{
    assert(thread_holds(&controller->posting) && !thread_holds(&controller->lock));
    AUTO_JSON json_object *row = attempt_to_row(attempt);
    if (store_put_attempt(controller->store, row, error) < 0)
        return -1;
    if (with_spare)
        write_spare(controller, attempt, row);
    return 0;
}

static int by_start(const void *left, const void *right)
{
    const json_object *first = *(json_object *const *)left;
    const json_object *second = *(json_object *const *)right;
    int64_t later = json_integer(first, "started") - json_integer(second, "started");
    return (later > 0) - (later < 0);
}

static int restore_spares(struct controller *controller, struct error *error)
{
    char pattern[PATH_MAX];
    spare_path(pattern, controller, "*");
    AUTO(globfree) glob_t found = {0};
    glob(pattern, 0, NULL, &found);
    AUTO_JSON json_object *rows = json_object_new_array();
    if (!rows)
        return fail_memory(error);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        AUTO_JSON json_object *stored =
            store_attempt(controller->store, strrchr(found.gl_pathv[i], '/') + 1, error);
        if (stored || error->code != ENOENT)
            continue;
        json_object *row = json_load(found.gl_pathv[i], SPARE_BYTES_MAX, error);
        if (row)
            json_append(rows, row);
        else
            log_line("%s", error->text);
    }
    json_object_array_sort(rows, by_start);
    JSON_FOREACH (row, rows)
        if (store_put_attempt(controller->store, row, error) < 0)
            return -1;
    if (json_count(rows) > 0)
        log_line("state.db lacks %zu jobs, which are restored from their spares", json_count(rows));
    return 0;
}

int attempts_load(struct controller *controller, struct error *error)
{
    char path[PATH_MAX];
    spare_path(path, controller, "");
    if (folder_create(path, 0700, error) < 0 || restore_spares(controller, error) < 0)
        return -1;
    AUTO_JSON json_object *rows = store_current_attempts(controller->store, error);
    JSON_FOREACH (row, rows) {
        struct attempt *attempt = attempt_from_row(row);
        if (!attempt) {
            log_line("state.db: the attempt '%s' cannot be read", json_text(row, "key"));
            continue;
        }
        write_spare(controller, attempt, row); /* a power cut may have left it empty */
        HOLD(&controller->posting);
        HOLD(&controller->lock);
        attempts_add(controller, attempt);
    }
    return rows ? 0 : -1;
}

struct attempt *attempt_load(struct controller *controller, const char *key, struct error *error)
{
    AUTO_JSON json_object *row = store_attempt(controller->store, key, error);
    struct attempt *attempt = row ? attempt_from_row(row) : NULL;
    if (row && !attempt)
        error_set(error, ENOENT, "the attempt %s cannot be read", key);
    return attempt;
}
