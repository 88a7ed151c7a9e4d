#include "plan/constraint.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "plan/shape.h"

/* A feature or a parenthesised group, as it holds for one node. */
struct term {
    bool holds;
    long count; /* 0 without *COUNT */
};

struct reader {
    const char *at;
    const char *features;
    bool broken;
    int reading;
    int readings;
    long *tallies; /* optional: for each counted term, the nodes that it still lacks */
    int counted;
    bool adds_counts;
};

static bool take(struct reader *reader, const char *choices)
{
    bool found = *reader->at && strchr(choices, *reader->at);
    reader->at += found;
    return found;
}

static bool read_feature(struct reader *reader)
{
    char name[CONSTRAINT_MAX];
    int length = (int)strcspn(reader->at, "&,|()[]* \t");
    reader->broken |= length == 0 || !TEXT_PUT(name, "%.*s", length, reader->at);
    reader->at += length;
    return !reader->broken && text_list_has(reader->features, name);
}

static bool read_chain(struct reader *reader, bool (*read_operand)(struct reader *reader))
{
    bool holds = read_operand(reader);
    for (;;) {
        if (take(reader, "&,"))
            holds &= read_operand(reader);
        else if (take(reader, "|"))
            holds |= read_operand(reader);
        else
            return holds;
    }
}

static struct term read_term(struct reader *reader)
{
    struct term term = {0};
    if (take(reader, "(")) {
        term.holds = read_chain(reader, read_feature);
        reader->broken |= !take(reader, ")");
    } else {
        term.holds = read_feature(reader);
    }
    if (!take(reader, "*"))
        return term;
    char *end;
    term.count = strtol(reader->at, &end, 10);
    reader->broken |= !isdigit((unsigned char)*reader->at) || term.count < 1;
    reader->at = end;
    if (reader->tallies)
        reader->tallies[reader->counted++] += (reader->adds_counts ? term.count : 0) - term.holds;
    return term;
}

static bool read_brackets(struct reader *reader)
{
    bool holds = false;
    int option = 0;
    do {
        struct term term = read_term(reader);
        if (term.count > 0 || option++ == reader->reading)
            holds |= term.holds;
    } while (take(reader, "&,|"));
    reader->readings = option > 0 ? option : 1;
    reader->broken |= !take(reader, "]") || option > CONSTRAINT_OPTIONS_MAX;
    return holds;
}

static bool read_operand(struct reader *reader)
{
    if (take(reader, "["))
        return read_brackets(reader);
    struct term term = read_term(reader);
    return term.holds || term.count > 0;
}

static bool read_constraint(struct reader *reader)
{
    reader->readings = 1;
    return !*reader->at || read_chain(reader, read_operand);
}

bool constraint_is_valid(const char *constraint)
{
    struct reader reader = {.at = constraint};
    read_constraint(&reader);
    return *constraint && strlen(constraint) < CONSTRAINT_MAX && !reader.broken && !*reader.at;
}

int constraint_readings(const char *constraint)
{
    struct reader reader = {.at = constraint};
    read_constraint(&reader);
    return reader.readings;
}

bool constraint_admits(const char *constraint, int reading, const char *features)
{
    struct reader reader = {.at = constraint, .features = features, .reading = reading};
    return read_constraint(&reader);
}

long constraint_shortfall(const char *constraint, const char *const *features, int node_count)
{
    if (!strchr(constraint, '*'))
        return 0;
    long tallies[CONSTRAINT_MAX] = {0};
    read_constraint(&(struct reader){.at = constraint, .tallies = tallies, .adds_counts = true});
    for (int i = 0; i < node_count; i++)
        read_constraint(
            &(struct reader){.at = constraint, .features = features[i], .tallies = tallies});
    long most = 0;
    for (int i = 0; i < CONSTRAINT_MAX; i++)
        most = tallies[i] > most ? tallies[i] : most;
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
