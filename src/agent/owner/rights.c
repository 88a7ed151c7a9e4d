#include "agent/owner/rights.h"

#include <assert.h>
#include <errno.h>
#include <sys/socket.h>

#include "lib/base/text.h"
#include "lib/process/processes.h"
#include "lib/stage/identity.h"

static bool is_root_or_owner(const struct agent *agent, uid_t user)
{
    char name[IDENTITY_NAME_SIZE];
    return user == 0 || text_list_has(agent->node->owners, identity_name(name, user));
}

/* A process that has gone since it connected cannot be told from a job's. */
static bool comes_from_job(const struct request *request)
{
    struct ucred peer;
    socklen_t size = sizeof peer;
    return getsockopt(request->connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) < 0 ||
           !process_is_foreign(peer.pid);
}

int rights_check(const struct agent *agent, const struct request *request, struct asker *asker,
                 struct error *error)
{
    assert(!thread_holds(&agent->lock));
    bool overrules = is_root_or_owner(agent, request->sender);
    if (!overrules && *agent->node->owners)
        return fail_code(error, EACCES, "only %s's owners (%s) may do that", agent->node->name,
                         agent->node->owners);
    bool is_job = comes_from_job(request);
    *asker = (struct asker){request->sender, overrules && !is_job, is_job};
    return 0;
}
