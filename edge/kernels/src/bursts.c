/* An envelope's bursts: how far they stand over its background, and the crests of its impacts. */
#include <float.h>

#include "exported.h"

static float larger(float a, float b) { return a > b ? a : b; }

/* A change of load lifts the troughs with the crests, and must not pass for a burst. */
static void find_background(const Levelling *job, const float *wave, float *background) {
    float troughs[BURST_PARTS], usual;
    edge_diag_lowest_means(&(FloatRows){wave, BURST_PARTS, job->part_width}, job->part_width / 3, troughs);
    edge_diag_ranked(&(FloatRows){troughs, 1, BURST_PARTS}, &(size_t){BURST_PARTS / 3}, 1, &usual);
    for (size_t p = 0; p < BURST_PARTS; p++)
        troughs[p] = larger(troughs[p] / job->unsteady, usual);
    /* Where the change is sudden, the parts beside it hold some of both levels. */
    for (size_t p = 0; p < BURST_PARTS; p++) {
        const float beside = larger(troughs[p - (p > 0)], troughs[p + (p + 1 < BURST_PARTS)]);
        background[p] = larger(troughs[p], beside / job->unsteady) + FLT_EPSILON;
    }
}

void edge_diag_level_bursts(const Levelling *job, const FloatRows *waves, float *restrict deviations,
                            float *peaks) {
    const size_t width = BURST_PARTS * job->part_width;
    size_t ranks[BURST_QUANTILES];
    for (size_t n = 0; n < BURST_QUANTILES; n++)
        ranks[n] = (size_t)(job->quantiles[n] * (double)(width - 1));
    for (size_t r = 0; r < waves->rows; r++, deviations += width) {
        const float *restrict wave = waves->first + r * waves->width + job->first;
        float background[BURST_PARTS], found[BURST_QUANTILES];
        find_background(job, wave, background);
        edge_diag_join_blocks(&(Blocks){background, 1, BURST_PARTS, job->part_width}, deviations);
        for (size_t k = 0; k < width; k++)
            deviations[k] = wave[k] / deviations[k];
        edge_diag_ranked(&(FloatRows){deviations, 1, width}, ranks, BURST_QUANTILES, found);
        const float middle = found[1], deviation = middle - found[0] + FLT_EPSILON;
        for (size_t k = 0; k < width; k++)
            deviations[k] = (deviations[k] - middle) / deviation;
        for (size_t n = 2; n < BURST_QUANTILES; n++)
            *peaks++ = (found[n] - middle) / deviation;
    }
}

/* Of one part. The row's first crest is no onset. */
static void count_impacts(const float *crests, size_t first, size_t end, float least, Impacts *impacts) {
    int32_t onsets = 0;
    for (size_t k = first + 1; k < end; k++)
        onsets += (crests[k] > least) & (crests[k - 1] <= least);
    const bool starts_struck = crests[first] > least;
    impacts->onsets += (float)(onsets + (starts_struck && first && crests[first - 1] <= least));
    impacts->struck_share += (float)(onsets || starts_struck) / (float)BURST_PARTS;
}

void edge_diag_crests(const Cresting *job, const FloatRows *deviations, float *restrict crests,
                      Impacts *impacts) {
    const size_t width = deviations->width, part = width / BURST_PARTS;
    const float low = job->low, high = job->high;
    for (size_t r = 0; r < deviations->rows; r++, crests += job->padded) {
        const float *restrict row = deviations->first + r * width;
        for (size_t k = 0; k < width; k++)
            crests[k] = larger(row[k] < high ? row[k] : high, low) - low;
        impacts[r] = (Impacts){0};
        for (size_t first = 0; first < width; first += part)
            count_impacts(crests, first, first + part, job->least_impact, impacts + r);
        float sums[BURST_PARTS] = {0}, sum = 0; /* One sum alone would wait on itself. */
        for (size_t k = 0; k < width; k += BURST_PARTS)
            for (size_t n = 0; n < BURST_PARTS; n++)
                sums[n] += crests[k + n];
        for (size_t n = 0; n < BURST_PARTS; n++)
            sum += sums[n];
        for (size_t k = 0; k < width; k++)
            crests[k] -= sum / (float)width;
        for (size_t k = width; k < job->padded; k++)
            crests[k] = 0;
    }
}
