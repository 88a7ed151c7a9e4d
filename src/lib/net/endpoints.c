#include "lib/net/endpoints.h"

#include <errno.h>
#include <fcntl.h>

#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/base/log.h"
#include "lib/base/shell.h"
#include "lib/base/text.h"
#include "lib/base/thread.h"

#define RETRY_SECONDS 10
#define COMMAND_SECONDS 10
#define STALE_SETTING "/proc/sys/net/mptcp/stale_loss_cnt"

struct offer {
    const struct addresses *addresses;
    int join_port; /* 0 on the controller, where erosd's own listeners take the joins */
};

/*
 * An endpoint that the address has already is an admin's, or ours from an earlier start. But the
 * kernel makes an implicit one as soon as a connection uses the address, and that announces
 * nothing. The ip of Debian 12 shows that flag only by its number.
 */
static int announce(const struct offer *offer, const char *address, struct error *error)
{
    char command[512];
    TEXT_PUT(command,
             "ip mptcp limits set subflows 8 %s && "
             "{ ip mptcp endpoint show | grep -vE 'implicit|rawflags 10' | cut -d' ' -f1 | "
             "grep -qxF %s || "
             "ip mptcp endpoint add %s signal",
             offer->join_port ? "add_addr_accepted 8" : "", address, address);
    TEXT_APPEND(command, offer->join_port ? " port %d; }" : "; }", offer->join_port);
    if (shell_run(command, "", COMMAND_SECONDS, error) < 0)
        return fail_in(error, "cannot make %s a Multipath TCP endpoint", address);
    return 0;
}

/* By default the kernel waits four time-outs, over a second, before it resends a dead path's data.
 */
static int hasten_failover(struct error *error)
{
    AUTO_CLOSE int fd = open(STALE_SETTING, O_WRONLY | O_CLOEXEC);
    if (fd < 0 || file_write_all(fd, "1", 1) < 0)
        return fail_errno(error, "cannot set " STALE_SETTING);
    return 0;
}

static void *keep_offering(void *argument)
{
    AUTO_FREE struct offer *offer = argument;
    struct error error;
    int hastened = hasten_failover(&error);
    if (hastened < 0 && error.code == ENOENT) {
        log_line("Multipath = yes needs Linux 5.15 with Multipath TCP; using plain TCP");
        return NULL;
    }
    if (hastened < 0)
        log_line("%s", error.text);
    for (struct error last = {0};; clock_sleep(RETRY_SECONDS)) {
        int status = 0;
        for (int i = 0; i < offer->addresses->count; i++)
            status |= announce(offer, offer->addresses->items[i], &error);
        if (status == 0)
            return NULL;
        log_changed(&last, &error);
    }
}

int endpoints_offer(const struct config *config, const struct node_config *node,
                    struct error *error)
{
    if (!(node ? node->multipath : config->multipath))
        return 0;
    struct offer *offer = malloc(sizeof *offer);
    if (!offer)
        return fail_memory(error);
    /* Given a port, the kernel takes joins for any program's connection, a job's too. */
    *offer = node ? (struct offer){&node->addresses, config->link_port + 1}
                  : (struct offer){&config->addresses, 0};
    if (thread_start(keep_offering, offer))
        return 0;
    free(offer);
    return fail(error, "cannot start a thread");
}
