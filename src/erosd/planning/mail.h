/* A job mails its user once, however many attempts it takes. */
#ifndef EROS_EROSD_PLANNING_MAIL_H
#define EROS_EROSD_PLANNING_MAIL_H

#include "erosd/state/controller.h"

/*
 * Slurm mails for each attempt as for a job of its own. This edits a requeued job's MailType,
 * before it is planned again, so that it is spared the mails that it has had.
 */
int drop_repeated_mails(struct controller *controller, struct error *error);

#endif
