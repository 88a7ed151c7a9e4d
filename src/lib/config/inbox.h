/*
 * Where Slurm opens a job's log, as the job's user, before the attempt has a folder.
 *
 * Anyone can ask Slurm for that path, and could take the name in a shared folder. So each user has
 * an inbox of their own. But the path is fixed at submission, the job fails if it leads nowhere,
 * and a node cannot list the users of a directory service. So the path spells the user's id, and
 * each digit is a link that only root can change:
 *
 *   inboxes/start/1/0/0/2/inbox   the path for user 1002
 *   inboxes/start/                has links 0 to 9 and "inbox", as the next two do
 *   inboxes/after-100/            where 1/0/0 leads, if a known id begins so
 *   inboxes/unknown/              where all other digits lead, its own too
 *   inboxes/1002/                 where "inbox" leads after a known id
 *   inbox/                        where it leads otherwise; all users share it
 */
#ifndef EROS_CONFIG_INBOX_H
#define EROS_CONFIG_INBOX_H

#include <sys/types.h>

#include "lib/config/scratch.h"

/* No user's id, so its path leads to the shared inbox. */
#define INBOX_SHARED ((uid_t)-1)

void inbox_path(char path[PATH_MAX], const char *scratch_dir, uid_t user, const char *job_id,
                const char *token, enum stream stream);

/* Makes every user's path lead somewhere. Like the next, it wants a umask of 0. */
int inbox_create_shared(const char *scratch_dir, struct error *error);
int inbox_create_own(const char *scratch_dir, uid_t user, struct error *error);

#endif
