#include "lib/planner/absence.h"

#include <string.h>

#include "lib/base/text.h"

#define GROUPS_MAX 24
#define NAMES_MAX 12 /* of a group */

struct group {
    const char *state;
    int count;
    const char *names[NAMES_MAX];
};

static bool append_group(char *text, size_t size, const struct group *group, int most_names)
{
    int named = group->count < most_names ? group->count : most_names;
    bool fits = true;
    for (int i = 0; i < named; i++) {
        if (i > 0)
            fits &= text_append(text, size, i == group->count - 1 ? " and " : ", ");
        fits &= text_append(text, size, "%s", group->names[i]);
    }
    if (named < group->count)
        fits &= text_append(text, size, named ? " and %d more" : "%d", group->count - named);
    return fits &&
           text_append(text, size, " %s %s", group->count == 1 ? "is" : "are", group->state);
}

static bool append_groups(char *text, size_t size, const struct group *groups, int count,
                          int most_names)
{
    size_t length = strlen(text);
    bool fits = true;
    for (int i = 0; i < count && fits; i++)
        fits = text_append(text, size, i ? "; " : " (") &&
               append_group(text, size, &groups[i], most_names);
    if (fits && text_append(text, size, ")"))
        return true;
    text[length] = '\0';
    return false;
}

void absences_append(char *text, size_t size, const char *const *states,
                     const struct snapshot *snapshot)
{
    struct group groups[GROUPS_MAX + 1] = {0};
    int count = 0;
    int total = 0;
    for (int node = 0; node < snapshot->node_count; node++) {
        if (!states[node])
            continue;
        int at = 0;
        while (at < count && !text_equal(groups[at].state, states[node]))
            at++;
        count += at == count && count < GROUPS_MAX;
        struct group *group = &groups[at];
        group->state = states[node];
        if (group->count < NAMES_MAX)
            group->names[group->count] = snapshot->nodes[node].name;
        group->count++;
        total++;
    }
    bool is_told = total == 0;
    for (int names = NAMES_MAX; names >= 0 && !is_told && !groups[GROUPS_MAX].count; names--)
        is_told = append_groups(text, size, groups, count, names);
    if (!is_told)
        text_append(text, size, " (%d are not to be had)", total);
}
