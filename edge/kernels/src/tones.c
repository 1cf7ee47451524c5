/* Reads a spectrum at a few given places, where NumPy's cost for each step would outweigh the work. */
#include <math.h>
#include <stdlib.h>

#include "exported.h"

#define LOWEST_KEPT (TONE_FLOOR_RANK + 1)

/* Sorts each value into the few lowest, which takes no branch. */
static float at_floor_rank(const float values[TONE_SURROUNDINGS]) {
    float lowest[LOWEST_KEPT];
    for (size_t rank = 0; rank < LOWEST_KEPT; rank++)
        lowest[rank] = INFINITY;
    for (size_t n = 0; n < TONE_SURROUNDINGS; n++) {
        for (size_t rank = LOWEST_KEPT - 1; rank > 0; rank--) {
            const float pushed = values[n] > lowest[rank - 1] ? values[n] : lowest[rank - 1];
            lowest[rank] = pushed < lowest[rank] ? pushed : lowest[rank];
        }
        lowest[0] = values[n] < lowest[0] ? values[n] : lowest[0];
    }
    return lowest[TONE_FLOOR_RANK];
}

void edge_diag_tones(const Tones *job, const float *power, const double *positions, double *tables) {
    const size_t table = job->rows * job->tones;
    const long middle = TONE_SURROUNDINGS / 2, last = (long)job->bins - 1;
    for (size_t r = 0; r < job->rows; r++, power += job->bins)
        for (size_t t = 0; t < job->tones; t++, tables++) {
            const double nearest = rint(positions[t]);
            float around[TONE_SURROUNDINGS] = {0};
            for (long n = 0; fabs(nearest) < job->usable_bins && n < TONE_SURROUNDINGS; n++) {
                const long bin = labs((long)nearest + n - middle);
                around[n] = power[bin < last ? bin : last];
            }
            double sum = 0, moment = 0;
            for (long off = -(TONE_BINS / 2); off <= TONE_BINS / 2; off++)
                sum += around[middle + off], moment += (double)off * around[middle + off];
            tables[0] = sum, tables[table] = at_floor_rank(around),
            tables[2 * table] = sum > 0 ? moment / sum : 0;
        }
}

void edge_diag_harmonic_sums(const HarmonicSum *job, const double *positions, size_t count, double *sums) {
    const size_t last = job->points - 1;
    for (size_t n = 0; n < count; n++) {
        double sum = 0;
        for (size_t harmonic = 1; harmonic <= job->harmonics; harmonic++) {
            double at = positions[n] * (double)harmonic;
            at = at > 0 ? at < (double)last ? at : (double)last : 0; /* Also where it is no number. */
            const size_t before = (size_t)at < last ? (size_t)at : last - 1;
            const double from = job->values[before], rise = job->values[before + 1] - from;
            sum += job->weights[harmonic - 1] * (from + rise * (at - (double)before));
        }
        sums[n] = sum;
    }
}
