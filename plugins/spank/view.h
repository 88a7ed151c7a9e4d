/* Builds a job's view from the agent's description: see lib/config/job_view.h. */
#ifndef EROS_PLUGINS_SPANK_VIEW_H
#define EROS_PLUGINS_SPANK_VIEW_H

#include "lib/base/json.h"
#include "lib/config/config.h"
#include "plugins/spank/job_user.h"

#define VIEW_NOTE_SIZE 2048

/* Fails with ENOENT if the agent has described none for this job and user. */
json_object *view_load(const struct config *config, uint32_t job_id, uid_t user,
                       struct error *error);

/*
 * In the thread's own mount namespace. It `needs_submit_dir` if the script has started there on
 * another node. `note` names the places that it had to leave out.
 */
int view_build(const json_object *view, const struct config *config, const struct job_user *user,
               bool needs_submit_dir, char note[VIEW_NOTE_SIZE], struct error *error);

/* Whether the job's folder is at the path of its submit directory. */
bool view_shows_submit_dir(const json_object *view, const struct config *config);

#endif
