#include "lib/slurm/exclusions.h"

#include <string.h>

#include "lib/base/text.h"

#define FENCE ",,"
#define FENCE_LENGTH (sizeof FENCE - 1)

char *exclusions_with_steering(const char *own, const char *avoided)
{
    const char *fence = text_equal(avoided, "") ? "" : FENCE;
    return text_format("%s%s%s%s", own ? own : "", fence, avoided ? avoided : "", fence);
}

/* The last fence that ends at or before `end`, or NULL. */
static const char *find_last_fence(const char *list, const char *end)
{
    for (; end - list >= (ptrdiff_t)FENCE_LENGTH; end--)
        if (text_after(end - FENCE_LENGTH, FENCE))
            return end - FENCE_LENGTH;
    return NULL;
}

/* Our part with its fences runs from `*start` up to `*end`. */
static bool find_steering(const char *list, const char **start, const char **end)
{
    const char *closing = list ? find_last_fence(list, list + strlen(list)) : NULL;
    if (!closing)
        return false;
    *start = find_last_fence(list, closing);
    *end = closing + FENCE_LENGTH;
    return *start != NULL;
}

char *exclusions_without_steering(const char *list)
{
    const char *start;
    const char *end;
    if (!find_steering(list, &start, &end))
        return strdup(list ? list : "");
    /* A user may have added to either end of the list that scontrol showed. */
    return text_format("%.*s%s%s", (int)(start - list), list, start > list && *end ? "," : "", end);
}

bool exclusions_have_steering(const char *list)
{
    const char *start;
    const char *end;
    return find_steering(list, &start, &end);
}
