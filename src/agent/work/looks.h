/* Each node's part in committing a job's saves: it looks at its folders, and notes its signals. */
#ifndef EROS_AGENT_WORK_LOOKS_H
#define EROS_AGENT_WORK_LOOKS_H

#include "agent/state/local_attempt.h"
#include "lib/net/server.h"

/* What one node has to say, or all of them. */
struct save_status {
    struct save_signs signs;
    bool commits_itself;
    bool is_ending;   /* its processes have had a signal to end */
    bool is_stopping; /* and some are left */
    bool was_killed;
    char open_path[REASON_SIZE];
};

/* A job that calls `eros checkpoint` expects that nothing else is kept, unless it names places. */
bool saves_are_left_to_job(struct local_attempt *attempt);

/* `begun_at` is when any node was last seen to begin a file. */
int saves_look_here(struct save_status *status, struct local_attempt *attempt, double begun_at,
                    struct error *error);
/* Adds another node's reply to handle_look(). */
void save_status_add(struct save_status *sum, const json_object *reply);

/* Once the folders are staged. */
int saves_begin(struct local_attempt *attempt, struct error *error);
/* The attempt's processes get a signal; see save_watch_signal(). */
void saves_note_signal(struct local_attempt *attempt, const struct signal_news *news);

/* The context is the struct agent. From the batch host's agent, for a look: */
int handle_look(void *context, struct request *request, struct error *error);
/* From the launcher, before it passes a signal on and when the script has ended: */
int handle_script_news(void *context, struct request *request, struct error *error);

#endif
