/* An attempt's checkpoint on this node, with the places that its record names. */
#ifndef EROS_AGENT_WORK_ATTEMPT_LAYOUT_H
#define EROS_AGENT_WORK_ATTEMPT_LAYOUT_H

#include "agent/state/local_attempt.h"
#include "lib/stage/checkpoint_layout.h"

struct attempt_layout {
    struct checkpoint_layout layout;
    char own[PATH_MAX];
    char work[PATH_MAX];
    char seen_at[PATH_MAX];
    char scratch[PATH_MAX];
};

#define AUTO_LAYOUT AUTO(attempt_layout_release)

/* `layout` must be zeroed. */
int attempt_layout_open(struct attempt_layout *layout, struct local_attempt *attempt,
                        struct error *error);
/* For writing: the user could lead the agent elsewhere by a link. */
void attempt_layout_follow_no_links(struct attempt_layout *layout,
                                    const struct local_attempt *attempt);
bool attempt_layout_has_places(const struct attempt_layout *layout);
void attempt_layout_release(struct attempt_layout *layout);

#endif
