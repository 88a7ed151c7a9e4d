/* The part of travel.h that lists a job's inputs on the controller. */
#include <fcntl.h>
#include <libgen.h>
#include <string.h>

#include "lib/base/path.h"
#include "lib/base/text.h"
#include "lib/job/job_paths.h"
#include "lib/stage/listing.h"

#define VENV_FILE "pyvenv.cfg"

/* A script expects the folders that it writes into to be there. Adds the deepest that exists. */
static int mirror_folder(const struct tree *tree, const char *below_root, struct manifest *inputs,
                         struct error *error)
{
    char path[PATH_MAX];
    if (!below_root || !path_normalise(path, below_root))
        return 0;
    for (char *folder = path; !text_equal(folder, "."); folder = dirname(folder)) {
        struct stat status;
        AUTO_CLOSE int fd = tree_open(tree, folder, O_PATH | O_DIRECTORY, 0, error);
        if (fd >= 0 && fstat(fd, &status) == 0)
            return manifest_add(inputs,
                                &(struct entry){.path = folder,
                                                .is_folder = true,
                                                .mode = status.st_mode & ACCESSPERMS},
                                error);
    }
    return 0;
}

static int mirror_folders(const json_object *record, const struct tree *tree,
                          struct manifest *inputs, struct error *error)
{
    static const char *const lists[] = {"outputs", "checkpoints", "live"};
    static const char *const streams[] = {"stdout", "stderr"};
    const char *submit_dir = json_text(record, "submit_dir");
    if (mirror_folder(tree, path_below(submit_dir, tree->root), inputs, error) < 0)
        return -1;
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        JSON_FOREACH (path, json_child(record, lists[i]))
            if (mirror_folder(tree, json_object_get_string(path), inputs, error) < 0)
                return -1;
    /* srun's own files are usually put beside the log. */
    for (size_t i = 0; i < COUNT_OF(streams); i++) {
        char path[PATH_MAX];
        const char *log = json_text(record, streams[i]);
        if ((path_below(log, submit_dir) || path_below(log, json_text(record, "project"))) &&
            mirror_folder(tree, job_log_path(path, record, streams[i]), inputs, error) < 0)
            return -1;
    }
    return 0;
}

int inputs_list(struct manifest *inputs, const json_object *record, const struct identity *user,
                struct error *error)
{
    struct tree tree = {.user = user, .root = job_root(record)};
    AUTO_TRAVEL struct travel travel = {.tree = &tree, .record = record};
    if (listing_make_travelling(inputs, &travel, error) < 0 ||
        mirror_folders(record, &tree, inputs, error) < 0)
        return -1;
    manifest_sort(inputs);
    return 0;
}

/* The folder of the interpreter that the environment was made from. */
static bool read_home(char home[PATH_MAX], const struct tree *tree, const char *path)
{
    char text[2 * PATH_MAX] = "\n";
    struct error unreadable;
    AUTO_CLOSE int fd = tree_open(tree, path, O_RDONLY, 0, &unreadable);
    char *line = fd >= 0 && read(fd, text + 1, sizeof text - 2) > 0 ? strstr(text, "\nhome") : NULL;
    if (!line)
        return false;
    line += strlen("\nhome");
    line += strspn(line, " =");
    line[strcspn(line, "\r\n")] = '\0';
    return path_tidy_full(home, line);
}

bool inputs_lack_python(char *advice, size_t size, const struct manifest *inputs,
                        const json_object *record, const struct identity *user)
{
    struct tree tree = {.user = user, .root = job_root(record)};
    struct travel travel = {.tree = &tree, .record = record};
    for (size_t i = 0; i < inputs->count; i++) {
        char home[PATH_MAX];
        char shown[PATH_MAX];
        const char *path = inputs->entries[i].path;
        const char *slash = strrchr(path, '/');
        if (!text_equal(slash ? slash + 1 : path, VENV_FILE) || !read_home(home, &tree, path))
            continue;
        const char *below_root = path_below(home, tree.root);
        if (path_is_of_system(home) || (below_root && travel_covers(&travel, below_root)))
            continue;
        if (text_equal(strrchr(home, '/'), "/bin"))
            path_to_parent(home);
        job_path_shown(shown, record, path);
        text_put(advice, size,
                 "the environment %s was made from the Python in %s; unless the nodes have that "
                 "too, name it as an input",
                 dirname(shown), home);
        return true;
    }
    return false;
}
