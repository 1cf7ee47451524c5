/* Looks for a reading that stands alone. Impacts make thousands of jumps, and nearly all of them ring. */
#include <math.h>

#include "exported.h"

#define NEIGHBOURS 3

typedef struct {
    float lowest, highest;
} Range;

/* Widens the range by the next readings from `at` in the direction of `step`. Equal samples are one reading. */
static void widen(Range *range, const float *x, ptrdiff_t count, ptrdiff_t at, ptrdiff_t step) {
    for (int seen = 0; seen < NEIGHBOURS && at + step >= 0 && at + step < count; at += step) {
        const float next = x[at + step];
        if (next == x[at])
            continue;
        range->lowest = next < range->lowest ? next : range->lowest;
        range->highest = next > range->highest ? next : range->highest;
        seen++;
    }
}

bool edge_diag_has_spike(const float *x, size_t count, float least_jump) {
    for (size_t at = 0; at < count; at++) {
        if (at && !(fabsf(x[at] - x[at - 1]) > least_jump))
            continue;
        Range around = {INFINITY, -INFINITY};
        widen(&around, x, (ptrdiff_t)count, (ptrdiff_t)at, -1);
        widen(&around, x, (ptrdiff_t)count, (ptrdiff_t)at, 1);
        const float gap = x[at] > around.highest ? x[at] - around.highest : around.lowest - x[at];
        if (gap > least_jump && 1.001f * gap >= 2 * (around.highest - around.lowest))
            return true;
    }
    return false;
}
