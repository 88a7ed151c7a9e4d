#include "kg/checkpoint.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/wait.h>

#include "kg/command.h"
#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/base/text.h"

#define FORMAT_KEY "eros_checkpoint"

static atomic_bool stopping;

static void note_stop(int number)
{
    (void)number;
    stopping = true;
}

int checkpoint_begin(struct checkpoint *checkpoint, struct error *error)
{
    if (!checkpoint->folder && checkpoint->command)
        return fail_usage(error, "--checkpoint-command needs --checkpoint-dir");
    if (!checkpoint->folder)
        return 0;
    if (!checkpoint->folder[0])
        return fail_usage(error, "--checkpoint-dir is empty");
    sigaction(SIGTERM, &(struct sigaction){.sa_handler = note_stop, .sa_flags = SA_RESTART}, NULL);
    checkpoint->due = clock_seconds() + checkpoint->every;
    return folder_create(checkpoint->folder, 0777, error);
}

bool checkpoint_stopping(void)
{
    return stopping;
}

int checkpoint_check_stop(struct error *error)
{
    return checkpoint_stopping() ? fail_code(error, ERROR_STOPPED, "stopped by SIGTERM") : 0;
}

bool checkpoint_due(const struct checkpoint *checkpoint)
{
    return checkpoint->folder && (stopping || clock_seconds() >= checkpoint->due);
}

static const char *show_setting(json_object *value, char *buffer, size_t size)
{
    if (json_object_is_type(value, json_type_double))
        text_put(buffer, size, "%.15g", json_object_get_double(value));
    else
        text_put(buffer, size, "%s", value ? json_object_get_string(value) : "unset");
    return buffer;
}

int checkpoint_match(const char *path, json_object *saved, json_object *settings,
                     struct error *error)
{
    static const char advice[] = "remove it to start again, or pass another --checkpoint-dir";
    json_object_object_foreach (settings, name, value) {
        char then[256], now[256];
        if (text_equal(name, "reading"))
            continue; /* the digest of the data says whether it was read the same */
        if (text_equal(show_setting(json_child(saved, name), then, sizeof then),
                       show_setting(value, now, sizeof now)))
            continue;
        if (text_equal(name, "data"))
            return fail(error, "%s was made from other data; %s", path, advice);
        return fail(error, "%s was made with --%s %s, not %s; %s", path, name, then, now, advice);
    }
    return 0;
}

static json_object *parse_field(json_object *metadata, const char *key, const char *path,
                                struct error *error)
{
    const char *text = json_text(metadata, key);
    json_object *field = json_parse(text, strlen(text), error);
    if (!field)
        error_prefix(error, "%s has a damaged field '%s'", path, key);
    return field;
}

static char *file_path(const struct checkpoint *checkpoint, const char *name)
{
    return text_format("%s/%s.checkpoint", checkpoint->folder, name);
}

static int version_of(const struct checkpoint_contents *contents)
{
    return contents->version ? contents->version : 1;
}

int checkpoint_peek(const struct checkpoint *checkpoint, const char *name,
                    struct checkpoint_origin *origin, struct error *error)
{
    *origin = (struct checkpoint_origin){0};
    if (!checkpoint->folder)
        return 0;
    AUTO_FREE char *path = file_path(checkpoint, name);
    if (!path)
        return fail_memory(error);
    AUTO_SAFETENSORS struct safetensors *file = safetensors_open(path, error);
    if (!file)
        return error->code == ENOENT ? 0 : -1;
    struct error left_to_restore;
    AUTO_JSON json_object *settings =
        parse_field(safetensors_metadata(file), "settings", path, &left_to_restore);
    origin->version = safetensors_version(file, FORMAT_KEY);
    int64_t epochs = json_integer(settings, "epochs");
    origin->epochs = epochs > 0 && epochs <= INT32_MAX ? (int)epochs : 0;
    TEXT_PUT(origin->data, "%s", json_text(settings, "data"));
    return 0;
}

int checkpoint_restore(const struct checkpoint *checkpoint,
                       const struct checkpoint_contents *contents, json_object **position,
                       struct error *error)
{
    *position = NULL;
    if (!checkpoint->folder)
        return 0;
    AUTO_FREE char *path = file_path(checkpoint, contents->name);
    if (!path)
        return fail_memory(error);
    AUTO_SAFETENSORS struct safetensors *file = safetensors_open(path, error);
    if (!file)
        return error->code == ENOENT ? 0 : -1;
    json_object *metadata = safetensors_metadata(file);
    if (safetensors_version(file, FORMAT_KEY) != version_of(contents))
        return fail(error, "%s has format version '%s', and this eros-kg reads up to version %d",
                    path, json_text(metadata, FORMAT_KEY), version_of(contents));
    AUTO_JSON json_object *saved = parse_field(metadata, "settings", path, error);
    if (!saved || checkpoint_match(path, saved, contents->settings, error) < 0 ||
        safetensors_load(file, contents->device, contents->tensors, contents->count, error) < 0)
        return -1;
    *position = parse_field(metadata, "position", path, error);
    return *position ? 0 : -1;
}

int checkpoint_save(struct checkpoint *checkpoint, const struct checkpoint_contents *contents,
                    json_object *position, struct error *error)
{
    AUTO_FREE char *path = file_path(checkpoint, contents->name);
    AUTO_JSON json_object *metadata = json_object_new_object();
    if (!path || !metadata)
        return fail_memory(error);
    safetensors_set_version(metadata, FORMAT_KEY, version_of(contents));
    json_set_text(metadata, "settings", json_line(contents->settings));
    json_set_text(metadata, "position", json_line(position));
    if (safetensors_save(path, contents->device, contents->tensors, contents->count, metadata,
                         error) < 0)
        return -1;
    return checkpoint_commit(checkpoint, error);
}

/* Returns its status as a shell would give it, or -1. */
static int run_command(const char *command, struct error *error)
{
    pid_t child;
    int status = 0;
    char *arguments[] = {"sh", "-c", (char *)command, NULL};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    /* Standard output may be carrying a table. */
    int problem = posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    if (!problem)
        problem = posix_spawn(&child, "/bin/sh", &actions, NULL, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (problem)
        return fail(error, "cannot run the checkpoint command: %s", strerror(problem));
    if (TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) != child)
        return fail(error, "cannot wait for the checkpoint command: %s", strerror(errno));
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

static int commit_with_command(const struct checkpoint *checkpoint, struct error *error)
{
    int status = run_command(checkpoint->command, error);
    /* The SIGTERM that asks a job to save reaches all its processes, a running command too. */
    if (status == 128 + SIGTERM)
        status = run_command(checkpoint->command, error);
    if (status > 0)
        return fail(error,
                    "the checkpoint command '%s' ended with status %d, so the checkpoint in %s is "
                    "not committed",
                    checkpoint->command, status, checkpoint->folder);
    return status;
}

int checkpoint_commit(struct checkpoint *checkpoint, struct error *error)
{
    /* A SIGTERM that comes later gets a checkpoint of its own. */
    bool last = stopping;
    if (checkpoint->command && commit_with_command(checkpoint, error) < 0)
        return -1;
    checkpoint->due = clock_seconds() + checkpoint->every;
    if (last)
        return fail_code(error, ERROR_STOPPED, "stopped by SIGTERM; the checkpoint is in %s",
                         checkpoint->folder);
    return 0;
}
