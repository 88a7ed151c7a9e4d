#include "lib/job/meeting.h"

#include <ctype.h>
#include <ifaddrs.h>
#include <netdb.h>
#include <stdlib.h>
#include <string.h>

#include "lib/base/text.h"

/* Below the ports that the kernel gives out, and below torchrun's own 29500. */
#define FIRST_PORT 20000
#define PORT_COUNT 9000
/* Jobs that run together have close ids, so their attempts and steps lie far apart. */
#define ATTEMPT_STRIDE 1009
#define STEP_STRIDE 2503

#define VALUE_SIZE 256

enum variable {
    MASTER_ADDR,
    MASTER_PORT,
    GLOO_SOCKET_IFNAME,
    NCCL_SOCKET_IFNAME,
    PET_NNODES,
    PET_NODE_RANK,
    PET_NPROC_PER_NODE,
    PET_MASTER_ADDR,
    PET_MASTER_PORT,
    PET_LOCAL_ADDR,
    PET_RDZV_CONF,
    VARIABLE_COUNT,
};

#define NAMED(variable) [variable] = #variable
static const char *const names[VARIABLE_COUNT] = {
    NAMED(MASTER_ADDR),        NAMED(MASTER_PORT),     NAMED(GLOO_SOCKET_IFNAME),
    NAMED(NCCL_SOCKET_IFNAME), NAMED(PET_NNODES),      NAMED(PET_NODE_RANK),
    NAMED(PET_NPROC_PER_NODE), NAMED(PET_MASTER_ADDR), NAMED(PET_MASTER_PORT),
    NAMED(PET_LOCAL_ADDR),     NAMED(PET_RDZV_CONF)};

struct meeting {
    char *const *environment;
    char values[VARIABLE_COUNT][VALUE_SIZE]; /* empty for none */
};

int meeting_port(uint32_t job_id, int attempt)
{
    return FIRST_PORT + (int)((job_id + (uint64_t)attempt * ATTEMPT_STRIDE) % PORT_COUNT);
}

/* NULL if it is not set. */
static const char *text_of(const struct meeting *meeting, const char *name)
{
    const char *value = NULL;
    for (char *const *entry = meeting->environment; *entry && !value; entry++)
        value = text_after(text_after(*entry, name), "=");
    return value;
}

static long number_of(const struct meeting *meeting, const char *name)
{
    const char *text = text_of(meeting, name);
    return text ? strtol(text, NULL, 10) : 0;
}

static bool is_set_by_user(const struct meeting *meeting, enum variable variable)
{
    const char *value = text_of(meeting, names[variable]);
    char entry[2 * VALUE_SIZE];
    return value && !(TEXT_PUT(entry, "%s=%s", names[variable], value) &&
                      text_list_has(text_of(meeting, MEETING_OURS), entry));
}

static void find_address(char address[VALUE_SIZE], const struct meeting *meeting, const char *node)
{
    for (const char *item = text_of(meeting, MEETING_NODES); node && *item;) {
        const char *found = text_after(text_after(item, node), "=");
        if (found)
            text_put(address, VALUE_SIZE, "%.*s", (int)strcspn(found, ","), found);
        item = strchrnul(item, ',');
        item += *item == ',';
    }
}

/* Leaves `interface` as it is if none has this numeric address. */
static void find_interface(char interface[VALUE_SIZE], const char *address)
{
    struct ifaddrs *all;
    if (getifaddrs(&all) < 0)
        return;
    for (const struct ifaddrs *one = all; one; one = one->ifa_next) {
        char text[NI_MAXHOST];
        if (one->ifa_addr &&
            getnameinfo(one->ifa_addr, sizeof(struct sockaddr_storage), text, sizeof text, NULL, 0,
                        NI_NUMERICHOST) == 0 &&
            text_equal(text, address))
            text_put(interface, VALUE_SIZE, "%s", one->ifa_name);
    }
    freeifaddrs(all);
}

/* Of "rack[2-3]n[07,09],other" it is rack2n07. */
static void find_first_node(char node[VALUE_SIZE], const char *list)
{
    size_t length = 0;
    bool in_brackets = false;
    for (const char *at = list; at && *at && length < VALUE_SIZE - 1;) {
        if (in_brackets && !isdigit((unsigned char)*at)) {
            at = strchrnul(at, ']');
            at += *at == ']';
            in_brackets = false;
        } else if (*at == ',') {
            break;
        } else if (*at == '[') {
            in_brackets = true;
            at++;
        } else {
            node[length++] = *at++;
        }
    }
    node[length] = '\0';
}

static bool has_one_node(const struct meeting *meeting)
{
    return text_list_length(text_of(meeting, MEETING_NODES)) == 1;
}

/* Rank 0 runs on the first of `nodes`. */
static void choose_addresses(struct meeting *meeting, const char *nodes)
{
    TEXT_PUT(meeting->values[MASTER_PORT], "%ld", number_of(meeting, MEETING_PORT));
    if (has_one_node(meeting)) {
        /* It outlasts the VPN's address, and so the job outlasts the VPN. */
        TEXT_PUT(meeting->values[MASTER_ADDR], "127.0.0.1");
        return;
    }
    char first[VALUE_SIZE];
    find_first_node(first, nodes);
    find_address(meeting->values[MASTER_ADDR], meeting, first);
    find_address(meeting->values[PET_LOCAL_ADDR], meeting, text_of(meeting, "SLURMD_NODENAME"));
    find_interface(meeting->values[GLOO_SOCKET_IFNAME], meeting->values[PET_LOCAL_ADDR]);
    TEXT_PUT(meeting->values[NCCL_SOCKET_IFNAME], "%s", meeting->values[GLOO_SOCKET_IFNAME]);
}

static bool is_one(const char *text)
{
    const char *rest = text_after(text, "1:1") ? text + strlen("1:1") : text_after(text, "1");
    return rest && !isdigit((unsigned char)*rest) && *rest != ':';
}

/* Whether each node is to have a torchrun of its own. A word may be a line for `sh -c`. */
static bool asks_to_run_alone(const struct meeting *meeting, char *const *command)
{
    for (char *const *word = command; *word; word++) {
        const char *nodes = text_after(strstr(*word, "--nnodes"), "--nnodes");
        if (strstr(*word, "--standalone") ||
            (nodes && is_one(*nodes ? nodes + strspn(nodes, "= \"'") : word[1])))
            return true;
    }
    return number_of(meeting, "PET_STANDALONE") != 0 || is_one(text_of(meeting, "PET_NNODES"));
}

/*
 * Uses the static rendezvous, which is torchrun's default, so that any of its options can be given.
 */
static void choose_torchrun_options(struct meeting *meeting, char *const *command)
{
    long nodes = number_of(meeting, "SLURM_STEP_NUM_NODES");
    if (number_of(meeting, "SLURM_STEP_NUM_TASKS") != nodes)
        return; /* the tasks are the ranks */
    long gpus = number_of(meeting, "SLURM_GPUS_ON_NODE");
    if (gpus > 1)
        TEXT_PUT(meeting->values[PET_NPROC_PER_NODE], "%ld", gpus);

    /* Steps of one node each may be meant to meet each other, and so must agree on a port. */
    bool meets_others = nodes > 1 && !asks_to_run_alone(meeting, command);
    if (!meets_others && !has_one_node(meeting))
        return;
    unsigned long offset = (unsigned long)number_of(meeting, MEETING_PORT) - FIRST_PORT +
                           ((unsigned long)number_of(meeting, "SLURM_STEP_ID") + 1) * STEP_STRIDE;
    TEXT_PUT(meeting->values[PET_MASTER_PORT], "%lu", FIRST_PORT + offset % PORT_COUNT);
    if (!meets_others)
        return;
    /* The static rendezvous waits for the most. A --standalone that we cannot see needs the 1. */
    TEXT_PUT(meeting->values[PET_NNODES], "1:%ld", nodes);
    long rank = number_of(meeting, "SLURM_NODEID");
    TEXT_PUT(meeting->values[PET_NODE_RANK], "%ld", rank);
    TEXT_PUT(meeting->values[PET_MASTER_ADDR], "%s", meeting->values[MASTER_ADDR]);
    /* With --rdzv-backend=c10d, a desktop would not know the endpoint's address for its own. */
    if (rank == 0)
        TEXT_PUT(meeting->values[PET_RDZV_CONF], "is_host=1");
}

static void apply(const struct meeting *meeting, meeting_put *put, void *context)
{
    bool is_users[VARIABLE_COUNT];
    for (int i = 0; i < VARIABLE_COUNT; i++)
        is_users[i] = is_set_by_user(meeting, i);
    char ours[VARIABLE_COUNT * 2 * VALUE_SIZE] = "";
    for (int i = 0; i < VARIABLE_COUNT; i++) {
        const char *value = meeting->values[i];
        if (is_users[i])
            continue;
        put(context, names[i], *value ? value : NULL);
        if (*value)
            TEXT_APPEND(ours, "%s%s=%s", *ours ? "," : "", names[i], value);
    }
    put(context, MEETING_OURS, ours);
}

void meeting_prepare_script(char *const *environment, meeting_put *put, void *context)
{
    struct meeting meeting = {.environment = environment};
    if (!text_of(&meeting, MEETING_NODES))
        return;
    choose_addresses(&meeting, text_of(&meeting, "SLURM_JOB_NODELIST"));
    apply(&meeting, put, context);
}

void meeting_prepare_task(char *const *environment, char *const *command, meeting_put *put,
                          void *context)
{
    struct meeting meeting = {.environment = environment};
    if (!text_of(&meeting, MEETING_NODES))
        return;
    choose_addresses(&meeting, text_of(&meeting, "SLURM_STEP_NODELIST"));
    choose_torchrun_options(&meeting, command);
    apply(&meeting, put, context);
}
