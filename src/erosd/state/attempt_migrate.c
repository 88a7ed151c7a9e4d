/* The part of attempt_row.h that reads the rows of a database of version 2. */
#include "erosd/state/attempt_row.h"
#include "lib/base/text.h"

#define KEPT_SECONDS (14L * 24 * 3600)
#define WHOLE_LOG (INT64_MAX / 4)
#define USUAL_UMASK 022

static void migrate_standing(struct attempt *attempt, const json_object *row)
{
    TEXT_PUT(attempt->launcher.token, "%s", json_text(row, "launcher"));
    TEXT_PUT(attempt->launcher.host, "%s", json_text(row, "host"));
    TEXT_PUT(attempt->launcher.boot_id, "%s", json_text(row, "host_boot_id"));
    attempt->launcher.restart_count = json_integer(row, "restart_count");
    attempt->owes_exit = json_flag(row, "unrecorded");
    if (json_flag(row, "settled"))
        attempt->standing = STANDING_SETTLED;
    else if (json_flag(row, "released"))
        attempt->standing = STANDING_REQUEUED; /* the first look at Slurm tells if it has ended */
}

static void migrate_phase(struct attempt *attempt, const json_object *row)
{
    bool is_closed = attempt->phase == PHASE_CLOSED;
    if (json_flag(row, "retired"))
        attempt->phase = PHASE_RETIRED;
    else if (is_closed && attempt->outcome == OUTCOME_INTERRUPTED && !json_flag(row, "settled"))
        attempt->phase = PHASE_REQUEUED;
    if (attempt->phase < PHASE_COLLECTING || attempt->phase > PHASE_CLOSED)
        return;
    bool is_forced = *attempt->reason || json_flag(row, "released");
    attempt->ending = is_forced ? ENDING_FORCED : ENDING_FINISHED;
    attempt->results_of = attempt->number;
    attempt->script_ended = attempt->ended ? attempt->ended : attempt->started;
    attempt->is_delivered = is_closed;
    if (attempt->ended)
        attempt->kept_until = attempt->ended + KEPT_SECONDS;
    if (is_closed) {
        attempt->closed = attempt->ended;
        attempt->outputs_fence = attempt->number + 1;
    }
}

static struct listing *add_at_home(struct attempt *attempt, const struct part *part)
{
    struct listing *listing = catalogue_add(&attempt->catalogue, part);
    if (listing)
        listing->is_home = true;
    return listing;
}

static void migrate_checkpoint(struct attempt *attempt, const json_object *row)
{
    const char *digest = json_text(row, "checkpoint");
    bool is_inherited = text_equal(digest, json_text(row, "first_checkpoint"));
    struct part part = {.kind = PART_CHECKPOINT,
                        .attempt = attempt->number - is_inherited,
                        .round = ROUND_OF_OLD_STORED,
                        .siblings = 1,
                        .time = attempt->checkpoint_time,
                        .wait_status = NO_STATUS};
    TEXT_PUT(part.node, "%s", attempt->members[0].name);
    TEXT_PUT(part.variant, "%s", json_text(row, "checkpoint_variant"));
    TEXT_PUT(part.manifest, "%s", digest);
    attempt->accounted_until = attempt->checkpoint_time;
    if (digest_is_valid(digest))
        add_at_home(attempt, &part);
}

static void migrate_outputs(struct attempt *attempt, int rank, const json_object *member)
{
    struct part part = {.kind = PART_OUTPUTS,
                        .attempt = attempt->number,
                        .rank = rank,
                        .siblings = attempt->member_count,
                        .time = attempt->script_ended,
                        .wait_status = NO_STATUS,
                        .is_clean = true};
    TEXT_PUT(part.node, "%s", attempt->members[rank].name);
    TEXT_PUT(part.manifest, "%s", json_text(member, "outputs"));
    if (*part.manifest && !digest_is_valid(part.manifest))
        return;
    struct listing *listing = add_at_home(attempt, &part);
    if (listing && json_flag(member, "published"))
        listing->publication = PUBLISHED;
}

static void migrate_members(struct attempt *attempt, const json_object *row)
{
    bool is_delivering = attempt->phase == PHASE_COLLECTING || attempt->phase == PHASE_PUBLISHING;
    bool have_all_staged = true;
    for (int rank = 0; rank < attempt->member_count; rank++) {
        const json_object *member = json_at(json_child(row, "members"), (size_t)rank);
        have_all_staged &= json_flag(member, "staged");
        if (json_flag(member, "stopped") || json_flag(member, "delivered"))
            attempt->members[rank].phase = MEMBER_STOPPED;
        else if (json_flag(member, "staged") && attempt->phase > PHASE_STAGING)
            attempt->members[rank].phase = MEMBER_STAGED;
        if (is_delivering && json_flag(member, "delivered"))
            migrate_outputs(attempt, rank, member);
    }
    attempt->script_started = have_all_staged ? attempt->started : 0;
}

void attempt_migrate(struct attempt *attempt, const json_object *row)
{
    attempt->umask = USUAL_UMASK;
    attempt->fence = attempt->outputs_fence = attempt->number;
    migrate_standing(attempt, row);
    migrate_phase(attempt, row);
    migrate_members(attempt, row);
    bool has_completed = attempt->phase == PHASE_CLOSED && attempt->outcome == OUTCOME_COMPLETED;
    if (attempt->phase != PHASE_RETIRED && !has_completed)
        migrate_checkpoint(attempt, row);
    /* Such a row does not say where its last piece ended, and a closed attempt took no more. */
    bool is_log_over = attempt->phase == PHASE_CLOSED || attempt->phase == PHASE_RETIRED;
    for (enum stream stream = 0; stream < STREAM_COUNT; stream++) {
        struct log_cursor *cursor = &attempt->logs[stream];
        cursor->position += json_flag(json_child(row, stream_name(stream)), "used");
        cursor->received = is_log_over ? WHOLE_LOG : cursor->offset;
    }
}
