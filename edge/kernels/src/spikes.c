/* Holds each reading that jumps against its neighbours. Impacts make thousands, so NumPy would be slow. */
#include <math.h>

#include "exported.h"
#include "path.h"

#define SIDE 3 /* Neighbours to each. */
#define SCANNED_AT_ONCE 256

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
    UNROLLED_FOR (size_t end = 1; end < 2 * SIDE; end++)
        UNROLLED_FOR (size_t n = end; n > 0; n--) {
            const float low = smaller(values[n - 1], values[n]), high = larger(values[n - 1], values[n]);
            values[n - 1] = low, values[n] = high;
        }
}

/* Of a reading that jumps from the one before. False if it does not also jump to the next. */
static inline bool measure(Samples s, ptrdiff_t first, float least_jump, Spike *spike) {
    ptrdiff_t last = first;
    while (last + 1 < s.count && s.x[last + 1] == s.x[first])
        last++;
    float around[2 * SIDE];
    if ((last + 1 < s.count && !(fabsf(s.x[last + 1] - s.x[last]) > least_jump)) ||
        !neighbours_of(s, first, last, around))
        return false;
    sort(around);
    const float level = (around[2] + around[3]) / 2;
    *spike = (Spike){(uint32_t)first, (uint32_t)(last + 1 - first), fabsf(s.x[first] - level),
                     larger(around[5] - level, level - around[0]),
                     larger(around[4] - level, level - around[1])};
    return true;
}

/* The samples that jump from the one before, and that the next repeats or jumps from. Gives their number.
 * It takes no branch on a sample, as no processor could predict it. */
static size_t scan(const float *x, size_t count, float least_jump, uint8_t places[SCANNED_AT_ONCE]) {
    int32_t jumps[SCANNED_AT_ONCE], any = 0;
    for (size_t k = 0; k < count; k++) {
        const float before = fabsf(x[k] - *(x + k - 1)), after = fabsf(x[k + 1] - x[k]);
        any |= jumps[k] = (before > least_jump) & ((after > least_jump) | (after == 0));
    }
    size_t found = 0;
    for (size_t k = 0; any && k < count; k++)
        places[found] = (uint8_t)k, found += (size_t)jumps[k];
    return found;
}

size_t edge_diag_spikes(const float *x, size_t count, float least_jump, Spike *spikes) {
    if (count <= SIDE)
        return 0;
    const Samples s = {x, (ptrdiff_t)count};
    const size_t last = count - 1;
    size_t found = measure(s, 0, least_jump, spikes);
    for (size_t first = 1; first < last; first += SCANNED_AT_ONCE) {
        uint8_t places[SCANNED_AT_ONCE];
        const size_t width = last - first < SCANNED_AT_ONCE ? last - first : SCANNED_AT_ONCE;
        const size_t jumps = scan(x + first, width, least_jump, places);
        for (size_t n = 0; n < jumps; n++)
            found += measure(s, (ptrdiff_t)(first + places[n]), least_jump, spikes + found);
    }
    if (fabsf(x[last] - x[last - 1]) > least_jump)
        found += measure(s, (ptrdiff_t)last, least_jump, spikes + found);
    return found;
}
