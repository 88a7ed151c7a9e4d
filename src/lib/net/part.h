/*
 * A part is one node's share of an attempt's work, fixed at one moment and described by a manifest:
 * its checkpoint folder at a commit, or its outputs when the script has ended. Parts are what nodes
 * hold, copy to each other and send home, and what erosd keeps a catalogue of.
 *
 * A checkpoint is made of parts. When the script commits, that is a round: the batch host has every
 * node commit, and its own part says how many parts the round has. A node whose folder is as the
 * attempt found it adds none. When a task of srun commits, that is a step of its node alone.
 */
#ifndef EROS_NET_PART_H
#define EROS_NET_PART_H

#include "lib/base/json.h"
#include "lib/config/config.h"
#include "lib/job/variants.h"
#include "lib/net/digest.h"

#define NO_STATUS (-1)

/* The numbers are stored. */
enum part_kind {
    PART_CHECKPOINT = 0,
    PART_OUTPUTS = 1,
    PART_REST = 2,     /* what else the job wrote, if an output is missing or unreadable */
    PART_LOG = 3,      /* a log that erosd could not write */
    PART_LOG_COPY = 4, /* a log that its node has not finished sending, for the peer to carry */
    PART_KIND_COUNT,
};

/* The rounds of checkpoints from before there were parts: erosd's, and one that a node has. */
#define ROUND_OF_OLD_STORED 1
#define ROUND_OF_OLD_UNSENT 2

struct part {
    /* These five tell it from the job's other parts. */
    int64_t kind;
    int64_t attempt;
    int64_t rank;  /* its node's place in the attempt; the batch host's is 0 */
    int64_t round; /* of a step, the last round that its node took part in */
    int64_t step;  /* 0 in a round's own part */

    int64_t siblings; /* in the batch host's part: how many make the whole, itself included */
    int64_t time;
    int64_t seconds; /* for which its attempt had run */
    int64_t bytes;
    int64_t wait_status; /* in the batch host's outputs, unless NO_STATUS */
    int64_t log_bytes;   /* outputs: the size of their node's log, for when a peer brings them */
    bool is_clean;       /* outputs: nothing had stopped the attempt on that node */
    bool is_incomplete;  /* outputs: some are unreadable, or over a limit */
    char node[NODE_NAME_MAX];
    char variant[VARIANT_NAME_MAX];
    char manifest[DIGEST_SIZE]; /* "" if it has no files */
};

/* Orders by kind, then newest first. 0 means that the two are the same part. */
int part_compare(const struct part *left, const struct part *right);
/* The same part with the same files. Outputs that change before they are sent are listed anew. */
bool part_equal(const struct part *left, const struct part *right);

json_object *part_to_json(const struct part *part);
/* Fails with EINVAL. */
int part_from_json(struct part *part, const json_object *object, struct error *error);

#endif
