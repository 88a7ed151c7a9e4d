#include "lib/stage/links.h"

#include <fcntl.h>
#include <string.h>

#include "lib/base/path.h"
#include "lib/base/text.h"

int link_rules_make(struct link_rules *rules, const struct tree *tree, const char *scratch,
                    struct error *error)
{
    rules->tree = tree;
    TEXT_PUT(rules->root, "%s", tree->root);
    for (size_t end = strlen(rules->root); end > 1 && rules->root[end - 1] == '/'; end--)
        rules->root[end - 1] = '\0';
    ACT_AS(tree->user);
    if (!realpath(tree->root, rules->real_root))
        return fail_errno(error, "cannot read %s", tree->root);
    if (!scratch || !realpath(scratch, rules->real_scratch))
        *rules->real_scratch = '\0';
    return 0;
}

static bool lies_in(const char *path, const char *folder)
{
    return *folder == '/' && path_is_within(path, folder);
}

static void resolve(char real[PATH_MAX], const struct link_rules *rules, const char *path)
{
    struct tree tree = *rules->tree;
    tree.root = rules->real_root;
    if (tree_resolve(real, &tree, path) < 0)
        *real = '\0';
}

static bool set_rooted(struct link *link, const char *target, const char *root)
{
    if (!lies_in(target, root))
        return false;
    const char *rest = target + strlen(root);
    rest += strspn(rest, "/");
    TEXT_PUT(link->text, "%s", *rest ? rest : ".");
    link->is_rooted = true;
    return true;
}

int link_read(struct link *link, const struct link_rules *rules, int folder, const char *name,
              const char *path, bool is_displaced, struct error *error)
{
    char written[PATH_MAX] = "";
    if (readlinkat(folder, name, written, sizeof written - 1) < 0)
        return fail_errno(error, "cannot read %s/%s", rules->root, path);
    *link = (struct link){0};
    resolve(link->real, rules, path);
    const char *real = link->real;
    /* To follow a link to a folder above the root would lead to the root again. */
    link->target_vanishes = lies_in(real, rules->real_scratch) &&
                            !lies_in(real, rules->real_root) && !lies_in(rules->real_root, real);
    const char *target = is_displaced && *written != '/' && *real ? real : written;
    if (set_rooted(link, target, rules->root) || set_rooted(link, target, rules->real_root))
        return 0;
    /* It may come back into the root by way of a link that vanishes. */
    if (!lies_in(target, rules->real_scratch) || !set_rooted(link, real, rules->real_root))
        TEXT_PUT(link->text, "%s", target);
    return 0;
}
