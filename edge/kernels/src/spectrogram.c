/* From the levels of several signals' frames to one spectrogram of their lines, on a logarithmic axis. */
#include <math.h>
#include <string.h>

#include "arena.h"
#include "exported.h"

#define COARSE_STEP 4 /* The median is taken of every so many points. */

typedef struct {
    float *coarse, *medians, *lowest, *together;
    double *sums;
    size_t bytes;
} Scratch;

static size_t coarse_points(const SpectrogramJob *job) {
    return (job->points + COARSE_STEP - 1) / COARSE_STEP;
}

static Scratch scratch_in(const SpectrogramJob *job, void *block) {
    Arena arena = arena_over(block);
    Scratch s;
    s.coarse = arena_take(&arena, job->frames, coarse_points(job), sizeof(float));
    s.medians = arena_take(&arena, job->frames, 1, sizeof(float));
    s.lowest = arena_take(&arena, job->stationary_frames, job->points, sizeof(float));
    s.together = arena_take(&arena, job->frames, job->points, sizeof(float));
    s.sums = arena_take(&arena, 1, job->points + 2 * job->reach + 1, sizeof(double));
    s.bytes = (size_t)arena.used;
    return s;
}

size_t edge_diag_spectrogram_bytes(const SpectrogramJob *job) { return scratch_in(job, NULL).bytes; }

static float over(float value, float floor) { return value - floor > 0 ? value - floor : 0; }

static void subtract_noise(const SpectrogramJob *job, const Scratch *s, float *restrict levels) {
    const size_t points = job->points, coarse = coarse_points(job);
    for (size_t f = 0; f < job->frames; f++)
        for (size_t k = 0; k < coarse; k++)
            s->coarse[f * coarse + k] = levels[f * points + k * COARSE_STEP];
    edge_diag_ranked(&(FloatRows){s->coarse, job->frames, coarse}, &(size_t){coarse / 2}, 1, s->medians);
    for (size_t f = 0; f < job->frames; f++, levels += points) {
        const float floor = s->medians[f] + job->noise_db;
        for (size_t k = 0; k < points; k++)
            levels[k] = over(levels[k], floor);
    }
}

/* Each frame is sorted into the few lowest values of every point at once, which is vectorised. */
static void subtract_stationary(const SpectrogramJob *job, float *restrict lowest, float *restrict heights) {
    const size_t points = job->points, kept = job->stationary_frames;
    for (size_t k = 0; k < kept * points; k++)
        lowest[k] = INFINITY;
    for (size_t f = 0; f < job->frames; f++) {
        const float *frame = heights + f * points;
        for (size_t rank = kept - 1; rank > 0; rank--) {
            float *restrict here = lowest + rank * points;
            const float *restrict under = here - points;
            for (size_t k = 0; k < points; k++) {
                const float pushed = frame[k] > under[k] ? frame[k] : under[k];
                here[k] = pushed < here[k] ? pushed : here[k];
            }
        }
        for (size_t k = 0; k < points; k++)
            lowest[k] = frame[k] < lowest[k] ? frame[k] : lowest[k];
    }
    for (size_t f = 0; f < job->frames; f++, heights += points)
        for (size_t k = 0; k < points; k++)
            heights[k] = over(heights[k], lowest[(kept - 1) * points + k]);
}

/* The row is mirrored at both ends. */
static void subtract_running_mean(float *restrict row, size_t points, size_t reach, double *restrict sums) {
    const double share = 1 / (double)(2 * reach + 1);
    double sum = sums[0] = 0;
    for (size_t k = 0; k < points + 2 * reach; k++) {
        const size_t at = k < reach ? reach - 1 - k : k - reach;
        sums[k + 1] = sum += row[at < points ? at : 2 * points - 1 - at];
    }
    for (size_t k = 0; k < points; k++)
        row[k] -= (float)((sums[k + 2 * reach + 1] - sums[k]) * share);
}

void edge_diag_spectrogram(const SpectrogramJob *job, float *levels_db, float *heights, void *scratch) {
    const Scratch s = scratch_in(job, scratch);
    const size_t points = job->points, size = job->frames * points;
    float *restrict together = memset(s.together, 0, size * sizeof(float));
    for (size_t signal = 0; signal < job->signals; signal++, levels_db += size) {
        subtract_noise(job, &s, levels_db);
        if (job->stationary_frames)
            subtract_stationary(job, s.lowest, levels_db);
        for (size_t k = 0; k < size; k++)
            together[k] += levels_db[k] * levels_db[k];
    }
    for (size_t k = 0; k < size; k++)
        together[k] = sqrtf(together[k]);
    const LogAxis axis = job->axis;
    for (size_t f = 0; f < job->frames; f++, together += points) {
        subtract_running_mean(together, points, job->reach, s.sums);
        for (size_t k = 0; k < axis.points; k++)
            *heights++ =
                together[axis.below[k]] * axis.lower[k] + together[axis.below[k] + 1] * axis.upper[k];
    }
}
