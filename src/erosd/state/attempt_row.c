#include "erosd/state/attempt_row.h"

#include "lib/base/fields.h"
#include "lib/base/text.h"

#define ROW_VERSION 3

static const struct field member_fields[] = {
    FIELD(struct member, name),
    FIELD(struct member, boot_id),
    FIELD(struct member, phase),
    {0},
};

static const struct field cursor_fields[] = {
    AMOUNT(struct log_cursor, offset),  AMOUNT(struct log_cursor, position),
    FIELD(struct log_cursor, received), AMOUNT(struct log_cursor, size),
    FIELD(struct log_cursor, digest),   {0},
};

static const struct field listing_fields[] = {
    FIELD(struct listing, is_home),     FIELD(struct listing, is_sending),
    FIELD(struct listing, is_start),    FIELD(struct listing, is_suspect),
    FIELD(struct listing, publication), {0},
};

static const struct field attempt_fields[] = {
    FIELD(struct attempt, key),
    FIELD(struct attempt, job_id),
    FIELD(struct attempt, array_task),
    FIELD(struct attempt, token),
    AMOUNT(struct attempt, number),
    FIELD(struct attempt, uid),
    FIELD(struct attempt, gid),
    FIELD(struct attempt, umask),
    FIELD(struct attempt, batch_step_pid),
    FIELD(struct attempt, variant),
    FIELD(struct attempt, passed_over),
    FIELD(struct attempt, inputs_key),
    AMOUNT(struct attempt, started),
    FIELD(struct attempt, phase),
    FIELD(struct attempt, standing),
    FIELD(struct attempt, launcher.token),
    FIELD(struct attempt, launcher.host),
    FIELD(struct attempt, launcher.boot_id),
    FIELD(struct attempt, launcher.restart_count),
    FIELD(struct attempt, owes_exit),
    FIELD(struct attempt, record),
    FIELD(struct attempt, inputs),
    FIELD(struct attempt, has_lost_inputs),
    FIELD(struct attempt, staging),
    AMOUNT(struct attempt, script_started),
    FIELD(struct attempt, slurm_started_at),
    AMOUNT(struct attempt, script_ended),
    AMOUNT(struct attempt, stopping_since),
    FIELD(struct attempt, ending),
    FIELD(struct attempt, wait_status),
    FIELD(struct attempt, reason),
    FIELD(struct attempt, failed_launches),
    FIELD(struct attempt, continuations),
    FIELD(struct attempt, cut_off_attempt),
    FIELD(struct attempt, fence),
    FIELD(struct attempt, outputs_fence),
    AMOUNT(struct attempt, checkpoint_time),
    AMOUNT(struct attempt, accounted_until),
    FIELD(struct attempt, results_of),
    AMOUNT(struct attempt, waiting_since),
    FIELD(struct attempt, is_delivered),
    FIELD(struct attempt, keeps_rest),
    FIELD(struct attempt, obstacle),
    FIELD(struct attempt, obstacle_text),
    AMOUNT(struct attempt, ended),
    AMOUNT(struct attempt, closed),
    AMOUNT(struct attempt, kept_until),
    AMOUNT(struct attempt, log_bytes),
    FIELD(struct attempt, log_carrier),
    FIELD(struct attempt, notes),
    {0},
};

static json_object *listing_to_json(const struct listing *listing)
{
    json_object *object = fields_to_json(listing_fields, listing);
    json_set(object, "part", part_to_json(&listing->part));
    json_object *holders = json_add_array(object, "holders");
    for (int i = 0; i < HOLDERS_A_PART; i++)
        if (*listing->holders[i])
            json_append(holders, json_object_new_string(listing->holders[i]));
    return object;
}

json_object *attempt_to_row(const struct attempt *attempt)
{
    json_object *row = fields_to_json(attempt_fields, attempt);
    json_set_integer(row, "version", ROW_VERSION);
    json_set_text(row, "outcome", outcome_name(attempt->outcome));
    json_set_flag(row, "retired", attempt->phase == PHASE_RETIRED);
    for (enum stream stream = 0; stream < STREAM_COUNT; stream++)
        json_set(row, stream_name(stream), fields_to_json(cursor_fields, &attempt->logs[stream]));
    json_object *members = json_add_array(row, "members");
    for (int i = 0; i < attempt->member_count; i++)
        json_append(members, fields_to_json(member_fields, &attempt->members[i]));
    json_object *listings = json_add_array(row, "catalogue");
    CATALOGUE_FOREACH (listing, &attempt->catalogue)
        json_append(listings, listing_to_json(listing));
    return row;
}

static void add_listing(struct catalogue *catalogue, const json_object *object)
{
    struct part part;
    struct error unfit;
    if (part_from_json(&part, json_child(object, "part"), &unfit) < 0)
        return;
    struct listing *listing = catalogue_add(catalogue, &part);
    if (!listing)
        return;
    fields_from_json(listing_fields, listing, object);
    JSON_FOREACH (holder, json_child(object, "holders"))
        listing_add_holder(listing, json_object_get_string(holder));
}

struct attempt *attempt_from_row(const json_object *row)
{
    json_object *members = json_child(row, "members");
    json_object *listings = json_child(row, "catalogue");
    int member_count = (int)json_count(members);
    int64_t phase = json_integer(row, "phase");
    if (member_count == 0 || member_count > NODES_MAX || phase < 0 || phase > PHASE_RETIRED)
        return NULL;
    /* A migration adds a checkpoint, and each member's outputs. */
    struct attempt *attempt =
        attempt_create(member_count, (int)json_count(listings) + member_count + 1);
    if (!attempt)
        return NULL;
    fields_from_json(attempt_fields, attempt, row);
    for (enum outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++)
        if (text_equal(json_text(row, "outcome"), outcome_name(outcome)))
            attempt->outcome = outcome;
    for (enum stream stream = 0; stream < STREAM_COUNT; stream++)
        fields_from_json(cursor_fields, &attempt->logs[stream],
                         json_child(row, stream_name(stream)));
    for (int i = 0; i < member_count; i++)
        fields_from_json(member_fields, &attempt->members[i], json_at(members, (size_t)i));
    JSON_FOREACH (listing, listings)
        add_listing(&attempt->catalogue, listing);
    if (!json_child(row, "version"))
        attempt_migrate(attempt, row);
    return attempt;
}
