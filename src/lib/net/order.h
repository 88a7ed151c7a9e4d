/*
 * What an agent and erosd say to each other about attempts. The agent reports on all that it has,
 * with the parts that it holds, and the reply has an order for each attempt and a wish for each
 * part. Both describe a state, not a change, so either may be lost or repeated. The agent reports
 * whenever it has news, and whenever a heartbeat tells it that its orders have changed.
 */
#ifndef EROS_NET_ORDER_H
#define EROS_NET_ORDER_H

#include "lib/net/part.h"
#include "lib/net/protocol.h"

/* All of these numbers are stored. An attempt moves down this list on each of its nodes. */
enum local_phase {
    LOCAL_NEW = 0,
    LOCAL_STAGED = 1,   /* its files are there, and the script may run */
    LOCAL_STOPPING = 2, /* its processes must end */
    LOCAL_STOPPED = 3,
    LOCAL_CLEARED = 4, /* it has no scratch here, only parts; on a peer it begins so */
};

enum action {
    ACTION_FETCH = 0, /* fill the cache with the likely inputs */
    ACTION_STAGE = 1,
    ACTION_RUN = 2,
    ACTION_STOP = 3,
    ACTION_COLLECT = 4,   /* stop, and make a part of the outputs */
    ACTION_KEEP_REST = 5, /* and one of all else that the job wrote */
    ACTION_RELEASE = 6,   /* stop, and clear the scratch */
    ACTION_KILL = 7,      /* the same at once: a later attempt has started its script */
};

enum wish {
    WISH_NONE = 0, /* erosd has not heard of the part */
    WISH_KEEP = 1,
    WISH_SEND = 2, /* keep it, and send it home */
    WISH_HOME = 3, /* keep it, though it is home */
    WISH_DROP = 4,
};

struct local_report {
    int64_t phase;
    int64_t staging;   /* which it has staged, or 0 */
    int64_t log_bytes; /* of both streams */
    int64_t stdout_sent;
    int64_t stderr_sent;
    bool is_interrupted;
    bool is_launch_failure;
    char reason[REASON_SIZE];
};

/* What never changes about an attempt on one of its nodes. */
struct assignment {
    int64_t job_id;
    int64_t uid;
    int64_t gid;
    int64_t rank;
    int64_t member_count; /* 0 on a node that is none of its members */
    int64_t batch_step_pid;
    char variant[VARIANT_NAME_MAX];
};

struct order {
    int64_t action;
    int64_t staging;    /* stands for the inputs and the checkpoint to start from */
    int64_t home_round; /* the node's last commit that is home, as in struct part */
    int64_t home_step;
    bool has_foreseen; /* the likely inputs are known, though not yet pinned */
    bool is_signalled; /* Slurm is sending SIGTERM itself */
    bool has_lost_member;
    char peer[NODE_NAME_MAX]; /* to copy its parts to, or "" */
};

json_object *local_report_to_json(const struct local_report *report);
struct local_report local_report_from_json(const json_object *object);
json_object *assignment_to_json(const struct assignment *assignment);
struct assignment assignment_from_json(const json_object *object);
json_object *order_to_json(const struct order *order);
struct order order_from_json(const json_object *object);

/* An attempt's key is "JOB.NUMBER.TOKEN", with the start of the job's token. */
struct attempt_key {
    int64_t job_id;
    int64_t number;
    char token[9];
};

bool attempt_key_parse(struct attempt_key *key, const char *text);

#endif
