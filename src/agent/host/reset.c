#include "agent/host/reset.h"

#include <dirent.h>
#include <netdb.h>
#include <string.h>
#include <sys/pidfd.h>
#include <sys/socket.h>

#include "lib/base/cleanup.h"
#include "lib/base/clock.h"
#include "lib/base/text.h"
#include "lib/base/thread.h"
#include "lib/net/address.h"
#include "lib/process/processes.h"

#define EXPIRY_SECONDS 30
#define PASS_SECONDS 0.05
#define STEPS_MAX 64
#define ADDRESSES_MAX 64

struct step {
    pid_t pid;
    int handle; /* a pidfd, which cannot come to mean another process */
};

struct reset {
    int64_t job_id;
    json_object *hosts;
    struct step steps[STEPS_MAX];
    int step_count;
    char addresses[ADDRESSES_MAX][ADDRESS_SIZE];
    int address_count;
};

static void resolve(struct reset *reset, const char *host)
{
    struct addrinfo *found;
    if (getaddrinfo(host, NULL, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found) != 0)
        return;
    for (const struct addrinfo *at = found; at && reset->address_count < ADDRESSES_MAX;
         at = at->ai_next)
        address_write(reset->addresses[reset->address_count++], (union address *)at->ai_addr);
    freeaddrinfo(found);
}

static void find_steps(struct reset *reset)
{
    AUTO(processes_release) struct processes processes;
    processes_list(&processes, 0, NULL);
    for (size_t i = 0; i < processes.count && reset->step_count < STEPS_MAX; i++) {
        const struct process *process = &processes.items[i];
        int handle = process_step_job(process) == reset->job_id ? pidfd_open(process->pid, 0) : -1;
        if (handle >= 0)
            reset->steps[reset->step_count++] = (struct step){process->pid, handle};
    }
}

static void shut_if_lost(const struct reset *reset, int socket)
{
    union address peer;
    char address[ADDRESS_SIZE];
    if (!address_of_peer(&peer, socket))
        return;
    address_write(address, &peer);
    for (int i = 0; i < reset->address_count; i++)
        if (strcmp(address, reset->addresses[i]) == 0)
            shutdown(socket, SHUT_RDWR);
}

/* False once the step has exited. */
static bool reset_step(const struct reset *reset, const struct step *step)
{
    char path[64];
    TEXT_PUT(path, "/proc/%d/fd", step->pid);
    DIR *folder = pidfd_send_signal(step->handle, 0, NULL, 0) == 0 ? opendir(path) : NULL;
    if (!folder)
        return false;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        AUTO_CLOSE int copy = pidfd_getfd(step->handle, (int)strtol(entry->d_name, NULL, 10), 0);
        if (copy >= 0)
            shut_if_lost(reset, copy);
    }
    closedir(folder);
    return true;
}

static void *run(void *argument)
{
    AUTO_FREE struct reset *reset = argument;
    find_steps(reset);
    JSON_FOREACH (host, reset->hosts)
        resolve(reset, json_object_get_string(host));
    double expiry = clock_seconds() + EXPIRY_SECONDS;
    for (bool alive = true; alive && clock_seconds() < expiry; clock_sleep(PASS_SECONDS)) {
        alive = false;
        for (int i = 0; i < reset->step_count; i++)
            alive |= reset_step(reset, &reset->steps[i]);
    }
    for (int i = 0; i < reset->step_count; i++)
        close(reset->steps[i].handle);
    json_object_put(reset->hosts);
    return NULL;
}

void reset_connections(int64_t job_id, json_object *hosts)
{
    struct reset *reset = calloc(1, sizeof *reset);
    if (!reset)
        return;
    reset->job_id = job_id;
    reset->hosts = json_copy(hosts);
    if (reset->hosts && thread_start(run, reset))
        return;
    json_object_put(reset->hosts);
    free(reset);
}
