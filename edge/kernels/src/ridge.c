/* Correlates each frame of a spectrogram with a template of the others, and finds the likeliest shifts. */
#include <math.h>
#include <string.h>

#include "arena.h"
#include "exported.h"

#define TINY 1e-12f

typedef struct {
    float *rows, *scores, *totals, *energies, *tops;
    Complex *spectra, *templates, *sum;
    size_t *path;
    void *of_transforms;
    size_t bins, places, bytes;
} Scratch;

static Scratch scratch_in(const RidgeJob *job, void *block) {
    Arena arena = arena_over(block);
    Scratch s = {.bins = job->size / 2 + 1, .places = 2 * job->lags + 1};
    s.rows = arena_take(&arena, job->frames, job->size, sizeof(float));
    s.scores = arena_take(&arena, job->frames, s.places, sizeof(float));
    s.totals = arena_take(&arena, job->frames, s.places, sizeof(float));
    s.energies = arena_take(&arena, job->frames, 1, sizeof(float));
    s.tops = arena_take(&arena, job->frames, 1, sizeof(float));
    s.spectra = arena_take(&arena, job->frames, s.bins, sizeof(Complex));
    s.templates = arena_take(&arena, job->frames, s.bins, sizeof(Complex));
    s.sum = arena_take(&arena, 1, s.bins, sizeof(Complex));
    s.path = arena_take(&arena, job->frames, 1, sizeof(size_t));
    s.of_transforms = arena_take(&arena, 1, edge_diag_scratch_bytes(job->size / 2), 1);
    s.bytes = (size_t)arena.used;
    return s;
}

size_t edge_diag_ridge_bytes(const RidgeJob *job) { return scratch_in(job, NULL).bytes; }

static float energy_of(const float *values, size_t count) {
    float sums[8] = {0}, sum = 0; /* One sum alone would wait on itself. */
    size_t at = 0;
    for (; at + 8 <= count; at += 8)
        for (size_t n = 0; n < 8; n++)
            sums[n] += values[at + n] * values[at + n];
    for (; at < count; at++)
        sum += values[at] * values[at];
    for (size_t n = 0; n < 8; n++)
        sum += sums[n];
    return sum;
}

/* Of the frames, padded with zeros. With a path, each is first rotated back by its shift. */
static void transform_frames(const RidgeJob *job, const Scratch *s, const float *heights, const size_t *path,
                             Complex *spectra) {
    memset(s->rows, 0, job->frames * job->size * sizeof(float));
    for (size_t f = 0; f < job->frames; f++, heights += job->points) {
        const size_t start = path ? (job->size + job->lags - path[f]) % job->size : 0;
        const size_t fitting = job->size - start < job->points ? job->size - start : job->points;
        memcpy(s->rows + f * job->size + start, heights, fitting * sizeof(float));
        memcpy(s->rows + f * job->size, heights + fitting, (job->points - fitting) * sizeof(float));
    }
    const ComplexRows lines = {spectra, job->frames, s->bins, s->bins};
    edge_diag_transform(job->plan, s->rows, job->twiddles, &lines, s->of_transforms);
}

/* A frame is left out of its own template, or noise would hold it wherever it is. */
static void make_templates(size_t frames, const Scratch *s, const Complex *aligned) {
    const size_t count = 2 * s->bins;
    const float *parts = (const float *)aligned;
    float *restrict sum = memset(s->sum, 0, s->bins * sizeof(Complex)), *templates = (float *)s->templates;
    for (size_t f = 0; f < frames; f++)
        for (size_t k = 0; k < count; k++)
            sum[k] += parts[f * count + k];
    if (aligned != s->templates)
        memcpy(templates, parts, frames * count * sizeof(float));
    for (size_t f = 0; f < frames; f++, templates += count)
        for (size_t k = 0; k < count; k++)
            templates[k] = sum[k] - templates[k];
}

/* The templates are used up. */
static void score(const RidgeJob *job, const Scratch *s) {
    const Complex *restrict x = s->spectra;
    Complex *restrict t = s->templates;
    for (size_t k = 0; k < job->frames * s->bins; k++)
        t[k] = (Complex){x[k].re * t[k].re + x[k].im * t[k].im, x[k].im * t[k].re - x[k].re * t[k].im};
    const ComplexRows products = {t, job->frames, s->bins, s->bins};
    edge_diag_transform_back(job->plan, &products, job->twiddles, s->rows, s->of_transforms);
    const float gain = (float)job->size;
    for (size_t f = 0; f < job->frames; f++) {
        const float *restrict circular = s->rows + f * job->size;
        float *restrict scores = s->scores + f * s->places;
        for (size_t lag = 0; lag < job->lags; lag++)
            scores[lag] = gain * circular[job->size - job->lags + lag];
        for (size_t lag = 0; lag <= job->lags; lag++)
            scores[job->lags + lag] = gain * circular[lag];
    }
}

static void find_path(const RidgeJob *job, const Scratch *s) {
    float typical;
    edge_diag_ranked(&(FloatRows){s->scores, job->frames, s->places}, &(size_t){s->places - 1}, 1, s->tops);
    edge_diag_ranked(&(FloatRows){s->tops, 1, job->frames}, &(size_t){job->frames / 2}, 1, &typical);
    memcpy(s->totals, s->scores, job->frames * s->places * sizeof(float));
    edge_diag_viterbi(s->totals, job->frames, s->places, job->jump_cost * fmaxf(typical, TINY), s->path);
}

static void follow_the_clearest(const RidgeJob *job, const Scratch *s) {
    size_t clearest = 0;
    for (size_t f = 1; f < job->frames; f++)
        clearest = s->energies[f] > s->energies[clearest] ? f : clearest;
    for (size_t f = 0; f < job->frames; f++)
        memcpy(s->templates + f * s->bins, s->spectra + clearest * s->bins, s->bins * sizeof(Complex));
    score(job, s), find_path(job, s);
}

static float clipped(float value, float low, float high) { return fminf(fmaxf(value, low), high); }

void edge_diag_ridge(const RidgeJob *job, const float *heights, double *shifts, double *matches,
                     void *scratch) {
    const Scratch s = scratch_in(job, scratch);
    for (size_t f = 0; f < job->frames; f++)
        s.energies[f] = energy_of(heights + f * job->points, job->points) + TINY;
    transform_frames(job, &s, heights, NULL, s.spectra);
    if (!job->is_aligned)
        follow_the_clearest(job, &s);
    float template_energy = 0;
    for (int turn = 0; turn < (job->is_aligned ? 1 : 2); turn++) {
        if (!job->is_aligned)
            transform_frames(job, &s, heights, s.path, s.templates);
        make_templates(job->frames, &s, job->is_aligned ? s.spectra : s.templates);
        template_energy = 2 * (float)job->size * energy_of((float *)s.templates, 2 * s.bins) + TINY;
        score(job, &s), find_path(job, &s);
    }
    for (size_t f = 0; f < job->frames; f++) {
        const float *scores = s.scores + f * s.places;
        const size_t at = s.path[f];
        const float before = scores[at - (at > 0)], here = scores[at],
                    after = scores[at + (at + 1 < s.places)];
        const float between = (after - before) / (2 * fmaxf(2 * here - before - after, TINY));
        shifts[f] = (double)at - (double)job->lags + clipped(between, -0.5f, 0.5f);
        matches[f] = clipped(here / sqrtf(s.energies[f] * template_energy), 0, 1);
    }
}
