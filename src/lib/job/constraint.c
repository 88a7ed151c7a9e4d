#include "lib/job/constraint.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "lib/base/text.h"

typedef struct nodeset join_t(const struct nodeset *left, const struct nodeset *right);

struct reader {
    const char *at;
    const struct snapshot *snapshot;
    struct match *match;
    bool broken;
};

static bool take(struct reader *reader, const char *choices)
{
    bool found = *reader->at && strchr(choices, *reader->at);
    reader->at += found;
    return found;
}

/* Returns how the next operand joins those before it, or NULL if none follows. */
static join_t *take_operator(struct reader *reader)
{
    if (take(reader, "&,"))
        return nodeset_common;
    return take(reader, "|") ? nodeset_either : NULL;
}

static struct nodeset read_feature(struct reader *reader)
{
    char name[CONSTRAINT_MAX];
    int length = (int)strcspn(reader->at, "&,|()[]* \t");
    TEXT_PUT(name, "%.*s", length, reader->at);
    reader->broken |= length == 0;
    reader->at += length;
    struct nodeset holders = {0};
    for (int i = 0; i < reader->snapshot->node_count; i++)
        if (text_list_has(reader->snapshot->nodes[i].features, name))
            nodeset_put(&holders, i, true);
    return holders;
}

static struct nodeset read_group(struct reader *reader)
{
    if (!take(reader, "("))
        return read_feature(reader);
    struct nodeset holders = read_feature(reader);
    for (join_t *join; (join = take_operator(reader));) {
        struct nodeset next = read_feature(reader);
        holders = join(&holders, &next);
    }
    reader->broken |= !take(reader, ")");
    return holders;
}

/* Reads the *COUNT after a group, if it has one. */
static bool read_quota(struct reader *reader, const struct nodeset *holders)
{
    if (!take(reader, "*"))
        return false;
    char *end;
    long count = strtol(reader->at, &end, 10);
    reader->broken |= !isdigit((unsigned char)*reader->at) || count < 1;
    reader->at = end;
    if (!reader->broken)
        reader->match->quotas[reader->match->quota_count++] = (struct quota){count, *holders};
    return true;
}

static void read_brackets(struct reader *reader, struct nodeset admitted[CONSTRAINT_OPTIONS_MAX])
{
    int option = 0;
    do {
        struct nodeset holders = read_group(reader);
        bool counted = read_quota(reader, &holders);
        for (int reading = 0; reading < CONSTRAINT_OPTIONS_MAX; reading++)
            if (counted || reading == option)
                admitted[reading] = nodeset_either(&admitted[reading], &holders);
        option += !counted;
    } while (take(reader, "&,|"));
    reader->match->readings = MIN(MAX(option, 1), CONSTRAINT_OPTIONS_MAX);
    reader->broken |= !take(reader, "]") || option > CONSTRAINT_OPTIONS_MAX;
}

static void read_operand(struct reader *reader, struct nodeset admitted[CONSTRAINT_OPTIONS_MAX])
{
    if (take(reader, "[")) {
        read_brackets(reader, admitted);
        return;
    }
    struct nodeset holders = read_group(reader);
    bool counted = read_quota(reader, &holders);
    for (int reading = 0; reading < CONSTRAINT_OPTIONS_MAX; reading++)
        admitted[reading] = counted ? nodeset_full() : holders;
}

/* The constraint is shorter than CONSTRAINT_MAX, which bounds its names and its quotas. */
static bool read_constraint(struct match *match, const char *constraint,
                            const struct snapshot *snapshot)
{
    struct reader reader = {constraint, snapshot, match, false};
    match->readings = 1;
    match->quota_count = 0;
    memset(match->admitted, 0xff, sizeof match->admitted);
    for (join_t *join = nodeset_common; join && *constraint; join = take_operator(&reader)) {
        struct nodeset operand[CONSTRAINT_OPTIONS_MAX] = {0};
        read_operand(&reader, operand);
        for (int reading = 0; reading < CONSTRAINT_OPTIONS_MAX; reading++)
            match->admitted[reading] = join(&match->admitted[reading], &operand[reading]);
    }
    return !reader.broken && !*reader.at;
}

bool constraint_is_valid(const char *constraint)
{
    struct match match;
    return *constraint && strlen(constraint) < CONSTRAINT_MAX &&
           read_constraint(&match, constraint, &(struct snapshot){0});
}

void constraint_match(struct match *match, const char *constraint, const struct snapshot *snapshot)
{
    read_constraint(match, constraint, snapshot);
}

long match_shortfall(const struct match *match, const struct nodeset *nodes)
{
    long most = 0;
    for (int i = 0; i < match->quota_count; i++) {
        struct nodeset holders = nodeset_common(&match->quotas[i].holders, nodes);
        long lacking = match->quotas[i].count - nodeset_count(&holders);
        most = MAX(most, lacking);
    }
    return most;
}

void constraint_join(char *joined, size_t size, const char *ours, const char *theirs)
{
    if (!*theirs)
        text_put(joined, size, "%s", ours);
    else if (!strchr(theirs, '|'))
        text_put(joined, size, "%s&%s", ours, theirs);
    else if (!strpbrk(theirs, "([*"))
        text_put(joined, size, "%s&(%s)", ours, theirs);
    else /* parentheses do not nest, but what stands last applies to all before it */
        text_put(joined, size, "%s&%s", theirs, ours);
    /* Slurm stores commas as &, and erosd compares with what it stored. */
    for (char *comma; (comma = strchr(joined, ','));)
        *comma = '&';
}
