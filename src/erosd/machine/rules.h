/* What the files of the state machine share. Nothing outside this folder includes it. */
#ifndef EROS_EROSD_MACHINE_RULES_H
#define EROS_EROSD_MACHINE_RULES_H

#include "erosd/machine/step.h"

#define FORGOTTEN_REASON "Slurm has forgotten the job, as it may when slurmctld crashes"

void events_take(struct attempt *attempt, const struct event *event, const struct view *view);

/* The phases' rules, each of which does nothing unless it is due. */
void job_follow(struct attempt *attempt, const struct view *view);
void start_choose_checkpoint(struct attempt *attempt, const struct view *view);
void start_script_when_staged(struct attempt *attempt, const struct view *view);
void stop_notice_causes(struct attempt *attempt, const struct view *view);
void stop_finish(struct attempt *attempt, const struct view *view);
void results_adopt(struct attempt *attempt, const struct view *view);
void results_collect(struct attempt *attempt, const struct view *view);
void keeping_tidy(struct attempt *attempt, const struct view *view);

/* These return the effect that is due, or 0. */
unsigned job_ask_for_requeue(struct attempt *attempt, const struct view *view);
unsigned job_end_without_launcher(struct attempt *attempt, const struct view *view);
unsigned job_answer_launcher(struct attempt *attempt, const struct launcher *launcher, int64_t now);

/* Takes in which parts a node holds. */
void keeping_note_holdings(struct attempt *attempt, const struct event *report);
/* Whether a closed attempt keeps nothing, and no node can bring anything that it would keep. */
bool keeping_is_over(const struct attempt *attempt, const struct view *view);
/* Lets go of everything. Only the attempt's record is left. */
void keeping_retire(struct attempt *attempt, int64_t now);

/* Starts to stop it, unless it is stopping already or its results are beyond doubt. */
void stop_begin(struct attempt *attempt, int64_t now, const char *format, ...) PRINTF_LIKE(3);
/* The same for a cause on one node. Launch failures count towards LAUNCH_TRIES. */
void stop_for_node(struct attempt *attempt, int64_t now, const char *node, const char *cause,
                   bool is_launch_failure);
void results_begin(struct attempt *attempt, enum ending ending, enum outcome outcome);
void results_close(struct attempt *attempt, const struct view *view);

/* Adds a line for the job's log. */
void note(struct attempt *attempt, const char *format, ...) PRINTF_LIKE(2);
/* Says so if the user's files lack a part of `source`'s log. */
void note_log_backlog(struct attempt *attempt, const struct attempt *source);
/* For a job that leaves something behind: where that is, and how to go on. */
void note_what_is_kept(struct attempt *attempt, const struct view *view);

bool node_is_present(const struct view *view, const char *node);
/* How a node has failed what began in this boot of it, or NULL. */
const char *node_loss(const struct view *view, const char *node, const char *boot_id);
/* Silence may be the network's, so it counts only if the job has somewhere else to go. */
bool node_is_given_up(const struct view *view, const char *node, const char *boot_id);
/* Collecting or publishing. */
bool is_delivering(const struct attempt *attempt);
/* Whether a node that is present has more of the log to send. */
bool log_is_on_its_way(const struct attempt *attempt, const struct view *view);
/* Whether the node that made these outputs has yet to say what else the job wrote there. */
bool rest_is_awaited(const struct attempt *attempt, const struct listing *outputs);

#endif
