#include "lib/net/part.h"

#include <errno.h>

#include "lib/base/fields.h"
#include "lib/base/text.h"

static const struct field fields[] = {
    FIELD(struct part, kind),
    AMOUNT(struct part, attempt),
    FIELD(struct part, rank),
    AMOUNT(struct part, round),
    AMOUNT(struct part, step),
    AMOUNT(struct part, siblings),
    AMOUNT(struct part, time),
    AMOUNT(struct part, seconds),
    AMOUNT(struct part, bytes),
    FIELD(struct part, wait_status),
    FIELD(struct part, is_clean),
    FIELD(struct part, is_incomplete),
    FIELD(struct part, node),
    FIELD(struct part, variant),
    FIELD(struct part, manifest),
    AMOUNT(struct part, log_bytes),
    {0},
};

static int ascending(int64_t left, int64_t right)
{
    return (left > right) - (left < right);
}

int part_compare(const struct part *left, const struct part *right)
{
    if (left->kind != right->kind)
        return ascending(left->kind, right->kind);
    if (left->attempt != right->attempt)
        return -ascending(left->attempt, right->attempt);
    if (left->round != right->round)
        return -ascending(left->round, right->round);
    if (left->step != right->step)
        return -ascending(left->step, right->step);
    return ascending(left->rank, right->rank);
}

bool part_equal(const struct part *left, const struct part *right)
{
    return part_compare(left, right) == 0 && left->is_clean == right->is_clean &&
           text_equal(left->manifest, right->manifest);
}

json_object *part_to_json(const struct part *part)
{
    return fields_to_json(fields, part);
}

int part_from_json(struct part *part, const json_object *object, struct error *error)
{
    *part = (struct part){0};
    fields_from_json(fields, part, object);
    if (part->kind < 0 || part->kind >= PART_KIND_COUNT || part->rank < 0 ||
        part->rank >= NODES_MAX || (*part->manifest && !digest_is_valid(part->manifest)))
        return fail_code(error, EINVAL, "a part has no valid kind, rank and manifest");
    return 0;
}
