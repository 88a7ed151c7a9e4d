/* An attempt's checkpoint on this node, with the places that its record names. */
#ifndef EROS_AGENT_WORK_SITE_H
#define EROS_AGENT_WORK_SITE_H

#include "agent/state/local_attempt.h"
#include "lib/stage/checkpoint_site.h"

struct attempt_site {
    struct checkpoint_site site;
    char own[PATH_MAX];
    char work[PATH_MAX];
    char seen_at[PATH_MAX];
    char scratch[PATH_MAX];
};

#define AUTO_SITE AUTO(attempt_site_release)

/* `site` must be zeroed. */
int attempt_site_open(struct attempt_site *site, struct local_attempt *attempt,
                      struct error *error);
/* For writing: the user could lead the agent elsewhere by a link. */
void attempt_site_follow_no_links(struct attempt_site *site, const struct local_attempt *attempt);
bool attempt_site_has_places(const struct attempt_site *site);
void attempt_site_release(struct attempt_site *site);

#endif
