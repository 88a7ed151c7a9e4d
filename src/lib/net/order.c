#include "lib/net/order.h"

#include <string.h>

#include "lib/base/fields.h"
#include "lib/base/text.h"
#include "lib/config/scratch.h"

static const struct field report_fields[] = {
    FIELD(struct local_report, phase),
    FIELD(struct local_report, staging),
    AMOUNT(struct local_report, log_bytes),
    AMOUNT(struct local_report, stdout_sent),
    AMOUNT(struct local_report, stderr_sent),
    FIELD(struct local_report, is_interrupted),
    FIELD(struct local_report, is_launch_failure),
    FIELD(struct local_report, reason),
    {0},
};

static const struct field assignment_fields[] = {
    FIELD(struct assignment, job_id),       FIELD(struct assignment, uid),
    FIELD(struct assignment, gid),          FIELD(struct assignment, rank),
    FIELD(struct assignment, member_count), FIELD(struct assignment, batch_step_pid),
    FIELD(struct assignment, variant),      {0},
};

static const struct field order_fields[] = {
    FIELD(struct order, action),
    FIELD(struct order, staging),
    AMOUNT(struct order, home_round),
    AMOUNT(struct order, home_step),
    FIELD(struct order, is_signalled),
    FIELD(struct order, has_lost_member),
    FIELD(struct order, has_foreseen),
    FIELD(struct order, peer),
    {0},
};

json_object *local_report_to_json(const struct local_report *report)
{
    return fields_to_json(report_fields, report);
}

struct local_report local_report_from_json(const json_object *object)
{
    struct local_report report = {0};
    fields_from_json(report_fields, &report, object);
    return report;
}

json_object *assignment_to_json(const struct assignment *assignment)
{
    return fields_to_json(assignment_fields, assignment);
}

struct assignment assignment_from_json(const json_object *object)
{
    struct assignment assignment = {0};
    fields_from_json(assignment_fields, &assignment, object);
    return assignment;
}

json_object *order_to_json(const struct order *order)
{
    return fields_to_json(order_fields, order);
}

struct order order_from_json(const json_object *object)
{
    struct order order = {0};
    fields_from_json(order_fields, &order, object);
    return order;
}

bool attempt_key_parse(struct attempt_key *key, const char *text)
{
    if (text[strspn(text, "0123456789abcdef.")] || strlen(text) >= ATTEMPT_KEY_MAX)
        return false;
    char *end;
    key->job_id = strtoll(text, &end, 10);
    if (end == text || *end != '.')
        return false;
    key->number = strtoll(end + 1, &end, 10);
    return *end == '.' && TEXT_PUT(key->token, "%s", end + 1);
}
