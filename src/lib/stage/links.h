/*
 * Decides what a checkpoint keeps of a symbolic link. The checkpoint comes back in another folder,
 * perhaps on another node, and the rest of the attempt's scratch folder does not come back at all.
 */
#ifndef EROS_STAGE_LINKS_H
#define EROS_STAGE_LINKS_H

#include "lib/stage/tree.h"

struct link_rules {
    char root[PATH_MAX]; /* as the job knows it */
    char real_root[PATH_MAX];
    char real_scratch[PATH_MAX]; /* empty if there is none */
    const struct tree *tree;
};

/* `scratch` may be NULL. */
int link_rules_make(struct link_rules *rules, const struct tree *tree, const char *scratch,
                    struct error *error);

struct link {
    char text[PATH_MAX];
    char real[PATH_MAX];  /* where it ends; empty if it dangles */
    bool is_rooted;       /* `text` is what is left of a full path after the root */
    bool target_vanishes; /* so the target must be kept in the link's place */
};

/*
 * Reads the link `name` of an open folder, which is at `path` below the root, with the thread's
 * rights. It `is_displaced` if the folder that it lies in is itself kept in the place of a link.
 */
int link_read(struct link *link, const struct link_rules *rules, int folder, const char *name,
              const char *path, bool is_displaced, struct error *error);

#endif
