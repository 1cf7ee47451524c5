/* Loops over the bins of spectra, written so that the compiler vectorises them. exported.h says what each
 * does.
 *
 * Included once for each instruction set, with WIDTH, TARGET and LOOPS defined. */
#include "fourier_lanes.h"
#include "summary_lanes.h"
#include "interpolate_lanes.h"
#include "ranks_lanes.h"

#define TINY_POWER 1e-24f
#define TINY_AMPLITUDE 1e-15f
#define LEAST_FLOOR 1e-37f /* A normal number, as `natural_log` needs. */

INLINE float larger(float a, float b) { return a > b ? a : b; }

/* Of a positive, normal number, to within rounding. libm's would not be vectorised. */
INLINE float natural_log(float x) {
    const int32_t root_of_half = 0x3F3504F3, one = 1 << 23;
    int32_t bits = word_at(&x), exponent = (bits - root_of_half) >> 23;
    bits -= exponent * one;
    memcpy(&x, &bits, sizeof x);
    const float s = (x - 1) / (x + 1), square = s * s; /* ln x = 2 artanh s */
    return (float)exponent * 0.69314718f +
           s * (2 + square * (2.0f / 3 + square * (0.4f + square * (2.0f / 7))));
}

INLINE void ramp(float from, float slope, size_t count, float *restrict out) {
    for (int32_t n = 0; n < (int32_t)count; n++)
        out[n] = from + slope * (float)n;
}

INLINE void join_row(const float *values, size_t count, size_t width, float *joined) {
    ramp(values[0], 0, width - width / 2, joined);
    joined += width - width / 2;
    for (size_t b = 0; b + 1 < count; b++, joined += width)
        ramp(values[b], (values[b + 1] - values[b]) / (float)width, width, joined);
    ramp(values[count - 1], 0, width / 2, joined);
}

TARGET static void join_blocks(Blocks blocks, float *joined) {
    for (size_t r = 0; r < blocks.rows; r++, joined += blocks.count * blocks.width)
        join_row(blocks.values + r * blocks.count, blocks.count, blocks.width, joined);
}

TARGET static void over_floors(Blocks floors, const float *restrict levels, float *restrict heights) {
    const size_t points = floors.count * floors.width;
    for (size_t r = 0; r < floors.rows; r++, levels += points, heights += points) {
        join_row(floors.values + r * floors.count, floors.count, floors.width, heights);
        for (size_t k = 0; k < points; k++)
            heights[k] = larger(levels[k] - heights[k], 0);
    }
}

INLINE float mean(const float *values, size_t count) {
    Floats sums = {0};
    float sum = 0;
    size_t at = 0;
    for (; at + WIDTH <= count; at += WIDTH)
        sums += *(const Floats *)(values + at);
    for (; at < count; at++)
        sum += values[at];
    return (sum + (float)total(sums)) / (float)count;
}

TARGET static void whiten(const Whitening *job, ComplexRows spectra, Complex *restrict whitened,
                          float *scratch) {
    const size_t bins = spectra.bins, width = job->block_bins, blocks = bins / width;
    const float per_limit = 1 / job->tone_limit;
    float *restrict amplitudes = scratch, *restrict floors = scratch + bins, *typical = scratch + 2 * bins;
    for (size_t r = 0; r < spectra.rows; r++, whitened += bins) {
        const Complex *restrict x = row_of(spectra, r);
        for (size_t k = 0; k < bins; k++) {
            amplitudes[k] = sqrtf(x[k].re * x[k].re + x[k].im * x[k].im) + TINY_AMPLITUDE;
            floors[k] = natural_log(amplitudes[k]);
        }
        float highest = 0;
        for (size_t b = 0; b < blocks; b++)
            highest = larger(highest, typical[b] = expf(mean(floors + b * width, width)));
        for (size_t b = 0; b < blocks; b++)
            typical[b] = larger(typical[b], job->deepest_floor * highest);
        join_row(typical, blocks, width, floors);
        for (size_t k = 0; k < bins; k++) {
            const float gain = 1 / larger(floors[k], amplitudes[k] * per_limit);
            whitened[k] = (Complex){gain * x[k].re, gain * x[k].im};
        }
    }
}

TARGET static void band_levels(const Banding *job, const float *restrict power, float *levels,
                               float *restrict scratch) {
    const size_t points = job->edges[job->bands] + 1;
    const float floor = job->floor_share * mean(power, points) + LEAST_FLOOR;
    for (size_t k = 0; k < points; k++)
        scratch[k] = natural_log(power[k] + floor);
    for (size_t b = 0; b < job->bands; b++) {
        const size_t first = job->edges[b], width = job->edges[b + 1] > first ? job->edges[b + 1] - first : 1;
        levels[b] = mean(scratch + first, width);
        levels[job->bands + b] = natural_log(mean(power + first, width) + floor);
    }
}

/* The squared sizes of the first and the second difference, from x[0] on. */
INLINE float step_power(const Complex *x) {
    const float re = x[1].re - x[0].re, im = x[1].im - x[0].im;
    return re * re + im * im;
}

INLINE float bend_power(const Complex *x) {
    const float re = (x[2].re - x[1].re) - (x[1].re - x[0].re),
                im = (x[2].im - x[1].im) - (x[1].im - x[0].im);
    return re * re + im * im;
}

/* A real signal's spectrum is mirrored at both ends. */
INLINE float end_power(Complex end, Complex beside) {
    return bend_power((Complex[]){beside, end, {beside.re, -beside.im}});
}

TARGET static void hann_power(ComplexRows spectra, const float *gains, float *restrict power) {
    const size_t last = spectra.bins - 1;
    for (size_t r = 0; r < spectra.rows; r++, power += spectra.bins) {
        const Complex *restrict x = row_of(spectra, r);
        const float gain = gains[r];
        for (size_t k = 1; k < last; k++)
            power[k] = gain * bend_power(x + k - 1);
        power[0] = gain * end_power(x[0], x[1]), power[last] = gain * end_power(x[last], x[last - 1]);
    }
}

TARGET static void line_power(ComplexRows spectra, bool in_db, float *restrict power) {
    const size_t bins = spectra.bins - 2;
    for (size_t r = 0; r < spectra.rows; r++, power += 2 * bins) {
        const Complex *restrict x = row_of(spectra, r);
        power[0] = power[1] = step_power(x) / 2 + TINY_POWER;
        for (size_t k = 1; k < bins; k++) {
            power[2 * k] = bend_power(x + k - 1) * (1.0f / 6) + TINY_POWER;
            power[2 * k + 1] = step_power(x + k) / 2 + TINY_POWER;
        }
        for (size_t k = 0; in_db && k < 2 * bins; k++)
            power[k] = 4.3429448f * natural_log(power[k]);
    }
}

const SpectraLoops LOOPS = {WIDTH,          make_plan,   demodulate,  transform,    whiten,
                            hann_power,     line_power,  join_blocks, over_floors,  summarise,
                            transform_back, interpolate, ranked,      lowest_means, scale_to_peak,
                            band_levels};
