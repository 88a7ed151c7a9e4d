/* Asks the agents for their facts, through the heartbeat's reply, while `eros doctor` waits. */
#ifndef EROS_EROSD_REPORTS_CHECKUP_H
#define EROS_EROSD_REPORTS_CHECKUP_H

#include "erosd/state/node.h"

/* Adds the questions to a reply if the node has some to answer. Call with the lock held. */
void checkup_ask(json_object *reply, const struct controller *controller, const struct node *node);

#endif
