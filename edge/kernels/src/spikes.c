/* Holds each reading that jumps against its neighbours. Impacts make thousands, so NumPy would be slow. */
#include <math.h>

#include "exported.h"

#define SIDE 3 /* Neighbours to each. */

typedef struct {
    const float *x;
    ptrdiff_t count;
} Samples;

/* Fills `found` with the next readings from `at`, `step` apart like the samples. Gives their number. */
static ptrdiff_t walk(Samples s, ptrdiff_t at, ptrdiff_t step, float *found) {
    ptrdiff_t seen = 0;
    for (; seen < SIDE && at + step >= 0 && at + step < s.count; at += step)
        if (s.x[at + step] != s.x[at])
            found[step * ++seen] = s.x[at + step];
    return seen;
}

/* Beyond an end, the readings are mirrored. False if there are too few for that. */
static bool neighbours_of(Samples s, ptrdiff_t first, ptrdiff_t last, float neighbours[2 * SIDE]) {
    float readings[2 * SIDE + 1], *own = readings + SIDE;
    *own = s.x[first];
    const ptrdiff_t before = walk(s, first, -1, own), after = walk(s, last, 1, own);
    if (before + after < SIDE)
        return false;
    for (ptrdiff_t n = 1; n <= SIDE; n++) {
        neighbours[SIDE - n] = own[n <= before ? -n : n - 2 * before];
        neighbours[SIDE + n - 1] = own[n <= after ? n : 2 * after - n];
    }
    return true;
}

static float larger(float a, float b) { return a > b ? a : b; }
static float smaller(float a, float b) { return a < b ? a : b; }

/* By exchanges that take no branch. */
static void sort(float values[2 * SIDE]) {
    for (size_t end = 1; end < 2 * SIDE; end++)
        for (size_t n = end; n > 0; n--) {
            const float low = smaller(values[n - 1], values[n]), high = larger(values[n - 1], values[n]);
            values[n - 1] = low, values[n] = high;
        }
}

size_t edge_diag_spikes(const float *x, size_t count, float least_jump, Spike *spikes) {
    size_t found = 0;
    for (size_t first = 0; first < count; first++) {
        const float before = first ? fabsf(x[first] - x[first - 1]) : INFINITY;
        const float after = first + 1 < count ? fabsf(x[first + 1] - x[first]) : INFINITY;
        if (!(smaller(before, after > 0 ? after : INFINITY) > least_jump))
            continue;
        size_t last = first;
        while (last + 1 < count && x[last + 1] == x[first])
            last++;
        float around[2 * SIDE];
        if ((last + 1 < count && !(fabsf(x[last + 1] - x[last]) > least_jump)) ||
            !neighbours_of((Samples){x, (ptrdiff_t)count}, (ptrdiff_t)first, (ptrdiff_t)last, around))
            continue;
        sort(around);
        const float level = (around[2] + around[3]) / 2;
        spikes[found++] = (Spike){(uint32_t)first, (uint32_t)(last + 1 - first), fabsf(x[first] - level),
                                  larger(around[5] - level, level - around[0]),
                                  larger(around[4] - level, level - around[1])};
    }
    return found;
}
