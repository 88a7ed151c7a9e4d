/* What launchers, agents and users ask about an attempt. */
#ifndef EROS_EROSD_ATTEMPTS_HANDLERS_H
#define EROS_EROSD_ATTEMPTS_HANDLERS_H

#include "lib/net/server.h"

/* From eros-launch. */
int handle_begin(void *context, struct request *request, struct error *error);
int handle_verdict(void *context, struct request *request, struct error *error);
int handle_standing(void *context, struct request *request, struct error *error);

/* From eros-agent. See lib/net/order.h for the first. */
int handle_report(void *context, struct request *request, struct error *error);
int handle_offer(void *context, struct request *request, struct error *error);
int handle_log(void *context, struct request *request, struct error *error);
int handle_note(void *context, struct request *request, struct error *error);
int handle_live(void *context, struct request *request, struct error *error);

/* From `eros fetch`. The last two take the job, a manifest, and that or one of its files. */
int handle_kept_list(void *context, struct request *request, struct error *error);
int handle_kept_get(void *context, struct request *request, struct error *error);
int handle_kept_check(void *context, struct request *request, struct error *error);

/* From sbatch on another host; see lib/job/folder_stamp.h. */
int handle_folder_stamp(void *context, struct request *request, struct error *error);

#endif
