#include "agent/owner/terms.h"

void terms_recover(struct agent *agent)
{
    HOLD(&agent->lock);
    agent->terms = agent->node->terms;
}

bool terms_yield_to(struct agent *agent, enum yield use)
{
    HOLD(&agent->lock);
    return agent->terms.yield_to & use;
}
