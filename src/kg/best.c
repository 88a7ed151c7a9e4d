#include "kg/best.h"

#include <math.h>
#include <stdbool.h>

static float nan_as_lowest(float score)
{
    return isnan(score) ? -INFINITY : score;
}

static bool is_worse(const float *scores, int32_t a, int32_t b)
{
    float x = nan_as_lowest(scores[a]), y = nan_as_lowest(scores[b]);
    return x != y ? x < y : a > b;
}

/* Puts `place` into the hole at `at`, in a heap whose root is its worst. */
static void sink(const float *scores, int32_t *heap, int size, int at, int32_t place)
{
    for (int child; (child = 2 * at + 1) < size; at = child) {
        if (child + 1 < size && is_worse(scores, heap[child + 1], heap[child]))
            child++;
        if (!is_worse(scores, heap[child], place))
            break;
        heap[at] = heap[child];
    }
    heap[at] = place;
}

void best_scores(const float *scores, int count, int32_t *places, int top)
{
    for (int i = top - 1; i >= 0; i--)
        sink(scores, places, top, i, i);
    for (int i = top; i < count && top > 0; i++)
        if (is_worse(scores, places[0], i))
            sink(scores, places, top, 0, i);
    for (int size = top - 1; size > 0; size--) {
        int32_t worst = places[0];
        sink(scores, places, size, 0, places[size]);
        places[size] = worst;
    }
}
