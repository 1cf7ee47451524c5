/* The inner loops for NEON, on ARMv7 and AArch64. */
#include "path.h"

/* NEON is optional on 32-bit ARM. GCC can enable it for single functions; Clang needs it for the build. */
#if defined(__ARM_NEON)
#define NEON static inline
#elif defined(__arm__) && defined(__ARM_FP) && defined(__linux__) && !defined(__clang__)
#define NEON static inline __attribute__((target("fpu=neon")))
#endif

#ifdef NEON

#include <arm_neon.h>
#ifndef __ARM_NEON
#include <sys/auxv.h>
#endif

NEON int32x4_t add_high_products(int32x4_t sum, int16x8_t a, int16x8_t b) {
#ifdef __aarch64__
    return vmlal_high_s16(sum, a, b); /* Spares moving the high halves to registers of their own. */
#else
    return vmlal_s16(sum, vget_high_s16(a), vget_high_s16(b));
#endif
}

NEON int32x4_t add_products(int32x4_t sum, int16x8_t a, int16x8_t b) {
    return add_high_products(vmlal_s16(sum, vget_low_s16(a), vget_low_s16(b)), a, b);
}

NEON float32x4_t scaled(int32x4_t ints, float gain) { return vmulq_n_f32(vcvtq_f32_s32(ints), gain); }
NEON void add_into(float *sums, int32x4_t ints) {
    vst1q_f32(sums, vaddq_f32(vld1q_f32(sums), vcvtq_f32_s32(ints)));
}

/* ARMv7 converts by truncating. Adding 1.5 * 2^23 leaves the nearest integer in the low bits. */
NEON int32x4_t rounded(float32x4_t x) {
    float32x4_t shift = vdupq_n_f32(12582912.0f);
    return vsubq_s32(vreinterpretq_s32_f32(vaddq_f32(x, shift)), vreinterpretq_s32_f32(shift));
}

NEON int16x8_t to_shorts(float32x4_t low, float32x4_t high) {
    return vcombine_s16(vqmovn_s32(rounded(low)), vqmovn_s32(rounded(high)));
}

NEON int32x2_t folded(int32x4_t sum) { return vadd_s32(vget_low_s32(sum), vget_high_s32(sum)); }

/* Lane n of the result is the total of sums[n]. */
NEON int32x4_t totals(const int32x4_t sums[4]) {
    return vcombine_s32(vpadd_s32(folded(sums[0]), folded(sums[1])),
                        vpadd_s32(folded(sums[2]), folded(sums[3])));
}

NEON void widen(const int8_t *in, size_t count, int16_t zero_point, int16_t *out) {
    int8x8_t zero = vdup_n_s8((int8_t)zero_point);
    for (size_t i = 0; i < count; i += LANES) {
        int8x16_t bytes = vld1q_s8(in + i);
        vst1q_s16(out + i, vsubl_s8(vget_low_s8(bytes), zero));
        vst1q_s16(out + i + 8, vsubl_s8(vget_high_s8(bytes), zero));
    }
}

NEON void narrow(TileRows tile, const float *gains, int16_t zero_point, int8_t *out) {
    int16x8_t zero = vdupq_n_s16(zero_point);
    for (size_t i = 0; i < tile.rows; i++) {
        float gain = gains[i];
        for (size_t at = i * tile.columns; at < (i + 1) * tile.columns; at += 8) {
            int16x8_t in = vld1q_s16(tile.data + at);
            int16x8_t levels = to_shorts(scaled(vmovl_s16(vget_low_s16(in)), gain),
                                         scaled(vmovl_s16(vget_high_s16(in)), gain));
            vst1_s8(out + at, vqmovn_s16(vqaddq_s16(levels, zero)));
        }
    }
}

NEON void to_fixed(const float *in, size_t count, float gain, int16_t *out) {
    for (size_t i = 0; i < count; i += 8)
        vst1q_s16(out + i,
                  to_shorts(vmulq_n_f32(vld1q_f32(in + i), gain), vmulq_n_f32(vld1q_f32(in + i + 4), gain)));
}

NEON void energies(TileRows tile, float *out) {
    for (size_t i = 0; i < tile.rows; i += 4) {
        int32x4_t sums[4] = {0};
        for (size_t d = 0; d < tile.columns; d += 8)
            UNROLLED_FOR (size_t row = 0; row < 4; row++) {
                int16x8_t in = vld1q_s16(tile.data + (i + row) * tile.columns + d);
                sums[row] = add_products(sums[row], in, in);
            }
        vst1q_f32(out + i, vcvtq_f32_s32(totals(sums)));
    }
}

NEON void add_rows(TileRows tile, float *sums) {
    for (size_t d = 0; d < tile.columns; d += 8) {
        int16x8_t sum = vdupq_n_s16(0); /* TILE_ROWS * 255 fits a short. */
        for (size_t i = 0; i < tile.rows; i++)
            sum = vaddq_s16(sum, vld1q_s16(tile.data + i * tile.columns + d));
        add_into(sums + d, vmovl_s16(vget_low_s16(sum)));
        add_into(sums + d + 4, vmovl_s16(vget_high_s16(sum)));
    }
}

/* A macro, as the lane must be a constant. */
#define ADD_WEIGHTED_ROW(lane)                                                   \
    do {                                                                         \
        int16x8_t in = vld1q_s16(tile.data + (i + lane) * tile.columns + d);     \
        UNROLLED_FOR (size_t n = 0; n < OUTPUT_GROUP; n++) {                     \
            low[n] = vmlal_lane_s16(low[n], vget_low_s16(in), four[n], lane);    \
            high[n] = vmlal_lane_s16(high[n], vget_high_s16(in), four[n], lane); \
        }                                                                        \
    } while (0)

NEON void add_weighted(TileRows tile, ShortMatrix weights, float *sums) {
    for (size_t j = 0; j < weights.rows; j += OUTPUT_GROUP)
        for (size_t d = 0; d < tile.columns; d += 8) {
            int32x4_t low[OUTPUT_GROUP] = {0}, high[OUTPUT_GROUP] = {0};
            for (size_t i = 0; i < tile.rows; i += 4) {
                int16x4_t four[OUTPUT_GROUP];
                UNROLLED_FOR (size_t n = 0; n < OUTPUT_GROUP; n++)
                    four[n] = vld1_s16(weights.data + (j + n) * tile.rows + i);
                ADD_WEIGHTED_ROW(0);
                ADD_WEIGHTED_ROW(1);
                ADD_WEIGHTED_ROW(2);
                ADD_WEIGHTED_ROW(3);
            }
            UNROLLED_FOR (size_t n = 0; n < OUTPUT_GROUP; n++) {
                add_into(sums + (j + n) * tile.columns + d, low[n]);
                add_into(sums + (j + n) * tile.columns + d + 4, high[n]);
            }
        }
}

/* Four rows meet two probes at a time. */
NEON void project(TileRows tile, ShortMatrix probes, const float *gains, float *out) {
    for (size_t j = 0; j < probes.rows; j += 2)
        for (size_t i = 0; i < tile.rows; i += 4) {
            int32x4_t sums[8] = {0};
            for (size_t d = 0; d < tile.columns; d += 8) {
                int16x8_t first = vld1q_s16(probes.data + j * tile.columns + d);
                int16x8_t second = vld1q_s16(probes.data + (j + 1) * tile.columns + d);
                UNROLLED_FOR (size_t row = 0; row < 4; row++) {
                    int16x8_t in = vld1q_s16(tile.data + (i + row) * tile.columns + d);
                    sums[row] = add_products(sums[row], in, first);
                    sums[row + 4] = add_products(sums[row + 4], in, second);
                }
            }
            vst1q_f32(out + j * tile.rows + i, scaled(totals(sums), gains[j]));
            vst1q_f32(out + (j + 1) * tile.rows + i, scaled(totals(sums + 4), gains[j + 1]));
        }
}

NEON void vote(ShortMatrix inputs, const int8_t *weights, float gain, float *out) {
    for (size_t i = 0; i < inputs.columns; i += 8) {
        int32x4_t low = vdupq_n_s32(0), high = low;
        for (size_t at = i; at < inputs.rows * inputs.columns; at += inputs.columns) {
            int16x8_t weight = vmovl_s8(vld1_s8(weights + at)), in = vld1q_s16(inputs.data + at);
            low = vmlal_s16(low, vget_low_s16(weight), vget_low_s16(in));
            high = vmlal_s16(high, vget_high_s16(weight), vget_high_s16(in));
        }
        vst1q_f32(out + i, scaled(low, gain));
        vst1q_f32(out + i + 4, scaled(high, gain));
    }
}

NEON void dot_rows(FloatMatrix matrix, const float *vector, float *out) {
    for (size_t r = 0; r < matrix.rows; r++) {
        const float *row = matrix.data + r * matrix.columns;
        float32x4_t sums[4] = {0};
        for (size_t c = 0; c < matrix.columns; c += LANES)
            UNROLLED_FOR (size_t n = 0; n < 4; n++)
                sums[n] = vmlaq_f32(sums[n], vld1q_f32(row + c + 4 * n), vld1q_f32(vector + c + 4 * n));
        float32x4_t four = vaddq_f32(vaddq_f32(sums[0], sums[1]), vaddq_f32(sums[2], sums[3]));
        float32x2_t two = vadd_f32(vget_low_f32(four), vget_high_f32(four));
        out[r] = vget_lane_f32(vpadd_f32(two, two), 0);
    }
}

NEON void mix_rows(FloatMatrix matrix, const float *amounts, float *out) {
    for (size_t c = 0; c < matrix.columns; c += LANES) {
        float32x4_t sums[4] = {0};
        for (size_t r = 0; r < matrix.rows; r++)
            UNROLLED_FOR (size_t n = 0; n < 4; n++)
                sums[n] =
                    vmlaq_n_f32(sums[n], vld1q_f32(matrix.data + r * matrix.columns + c + 4 * n), amounts[r]);
        UNROLLED_FOR (size_t n = 0; n < 4; n++)
            vst1q_f32(out + c + 4 * n, sums[n]);
    }
}

/* e^x for x <= 0. */
NEON float32x4_t exponential(float32x4_t x) {
    static const float series[] = EXP2_SERIES;
    float32x4_t power = vmulq_n_f32(vmaxq_f32(x, vdupq_n_f32(LOWEST_LOGIT)), LOG2_E);
    int32x4_t whole = rounded(power);
    float32x4_t fraction = vsubq_f32(power, vcvtq_f32_s32(whole));
    float32x4_t sum = vdupq_n_f32(series[0]);
    UNROLLED_FOR (size_t k = 1; k < sizeof series / sizeof *series; k++)
        sum = vmlaq_f32(vdupq_n_f32(series[k]), sum, fraction);
    return vreinterpretq_f32_s32(vaddq_s32(vreinterpretq_s32_f32(sum), vshlq_n_s32(whole, 23)));
}

/* ARMv7 has no vector division: two Newton steps bring its estimate to full precision. */
NEON float32x4_t reciprocal(float32x4_t x) {
    float32x4_t estimate = vrecpeq_f32(x);
    estimate = vmulq_f32(estimate, vrecpsq_f32(x, estimate));
    return vmulq_f32(estimate, vrecpsq_f32(x, estimate));
}

NEON void softmax(FloatMatrix logits) {
    size_t end = logits.rows * logits.columns;
    for (size_t c = 0; c < logits.columns; c += 4) {
        float32x4_t highest = vld1q_f32(logits.data + c), total = vdupq_n_f32(0);
        for (size_t at = c; at < end; at += logits.columns)
            highest = vmaxq_f32(highest, vld1q_f32(logits.data + at));
        for (size_t at = c; at < end; at += logits.columns) {
            float32x4_t share = exponential(vsubq_f32(vld1q_f32(logits.data + at), highest));
            vst1q_f32(logits.data + at, share);
            total = vaddq_f32(total, share);
        }
        float32x4_t inverse = reciprocal(total);
        for (size_t at = c; at < end; at += logits.columns)
            vst1q_f32(logits.data + at, vmulq_f32(vld1q_f32(logits.data + at), inverse));
    }
}

#ifdef __aarch64__
#define RUNNING 16 /* Vectors of running sums. */
#define ADD_HIGH_BY_LANE vmlal_high_lane_s16
#else
#define RUNNING 8 /* ARMv7 has half the registers. */
#define ADD_HIGH_BY_LANE(sum, a, b, lane) vmlal_lane_s16(sum, vget_high_s16(a), b, lane)
#endif
#define NEON_PART NEON __attribute__((always_inline)) /* So that the running sums stay in registers. */

/* Hides where a pointer came from. GCC would otherwise index off another, and miss the cheaper loads. */
#define FORGET_ORIGIN(pointer) __asm__("" : "+r"(pointer))

NEON_PART int32x4_t add_wrapping(int32x4_t a, int32x4_t b) {
    return vreinterpretq_s32_u32(vaddq_u32(vreinterpretq_u32_s32(a), vreinterpretq_u32_s32(b)));
}

/* Each block has `across` of the running sums. */
NEON_PART void add_sources(const Subfilter *sub, size_t first, size_t at, size_t across, int32x4_t *running) {
#pragma GCC unroll 1 /* Unrolled, it makes GCC spill running sums. */
    for (size_t source = first; source < sub->source_count; source++) {
        const int32_t *from = sub->sources[source] + at;
        FORGET_ORIGIN(from);
        UNROLLED_FOR (size_t n = 0; n < RUNNING; n++)
            running[n] =
                add_wrapping(running[n], vld1q_s32(from + n / across * FILTER_GROUP + n % across * 4));
    }
}

NEON_PART void store_sums(const int32x4_t *running, size_t across, int32_t *to, size_t spacing) {
    UNROLLED_FOR (size_t first = 0; first < RUNNING; first += across, to += spacing) {
        FORGET_ORIGIN(to);
        UNROLLED_FOR (size_t n = 0; n < across; n++)
            vst1q_s32(to + 4 * n, running[first + n]);
    }
}

/* A macro, as the lane must be a constant. */
#define ADD_ELEMENT(lane)                                                                   \
    UNROLLED_FOR (size_t n = 0; n < RUNNING; n += 2) {                                      \
        int16x8_t eight = vld1q_s16(weights + lane * FILTER_GROUP + n % 4 * 4);             \
        running[n] = vmlal_lane_s16(running[n], vget_low_s16(eight), two[n / 4], lane);     \
        running[n + 1] = ADD_HIGH_BY_LANE(running[n + 1], eight, two[n / 4], lane);         \
    }

/* A few blocks meet sixteen filters at a time. */
NEON_PART void subfilter_of_width(const Subfilter *sub, size_t width) {
    static const int32_t nothing[RUNNING / 4 * FILTER_GROUP];
    const size_t spacing = sub->spacing, taps = sub->taps;
    for (size_t f = 0; f < FILTER_GROUP; f += 16)
        for (size_t i = 0; i < sub->blocks; i += RUNNING / 4) {
            int32x4_t running[RUNNING];
            const int16_t *weights = sub->weights + f, *row = sub->inputs + i * spacing;
            const int32_t *first = sub->source_count ? sub->sources[0] + i * FILTER_GROUP + f : nothing;
            UNROLLED_FOR (size_t n = 0; n < RUNNING; n++)
                running[n] = vld1q_s32(first + n / 4 * FILTER_GROUP + n % 4 * 4);
            add_sources(sub, 1, i * FILTER_GROUP + f, 4, running);
            for (size_t tap = 0; tap < taps; tap++, row += spacing)
                for (size_t e = 0; e < width; e += 2, weights += 2 * FILTER_GROUP) {
                    int16x4_t two[RUNNING / 4]; /* Only two lanes of each are used. */
                    UNROLLED_FOR (size_t b = 0; b < RUNNING / 4; b++)
                        two[b] = vld1_s16(row + b * spacing + e);
                    ADD_ELEMENT(0)
                    ADD_ELEMENT(1)
                }
            store_sums(running, 4, sub->sums + i * sub->sum_spacing + f, sub->sum_spacing);
        }
}

NEON void subfilter(const Subfilter *sub) {
    if (sub->width == 2) /* One channel. It needs no loop within a tap. */
        subfilter_of_width(sub, 2);
    else
        subfilter_of_width(sub, sub->width);
}

/* All the filters go at once, as each input costs an instruction to repeat across a vector. */
NEON void subfilter_paired(const Subfilter *sub) {
    const size_t half = sub->width / 2, spacing = sub->spacing, taps = sub->taps;
    for (size_t i = 0; i < sub->blocks; i += RUNNING / 8) {
        int32x4_t running[RUNNING];
        const int16_t *weights = sub->weights, *row = sub->inputs + i * spacing;
        UNROLLED_FOR (size_t n = 0; n < RUNNING; n++)
            running[n] = add_wrapping(vld1q_s32(sub->filter_terms + n % 8 * 4),
                                      vld1q_dup_s32(sub->block_terms + i + n / 8));
        add_sources(sub, 0, i * FILTER_GROUP, 8, running);
        for (size_t tap = 0; tap < taps; tap++, row += spacing) {
            const int16_t *from[RUNNING / 4], *end = weights + 2 * half * FILTER_GROUP;
            UNROLLED_FOR (size_t n = 0; n < RUNNING / 4; n++)
                from[n] = row + n / 2 * spacing + n % 2 * half;
            for (; weights != end; weights += 2 * FILTER_GROUP) {
                int16x8_t inputs[RUNNING / 8][2];
                UNROLLED_FOR (size_t n = 0; n < RUNNING / 4; n++) {
                    inputs[n / 2][n % 2] = vld1q_dup_s16(from[n]++);
                    FORGET_ORIGIN(from[n]);
                }
                UNROLLED_FOR (size_t n = 0; n < 8; n += 2) {
                    int16x8_t wa = vld1q_s16(weights + 4 * n), wb = vld1q_s16(weights + FILTER_GROUP + 4 * n);
                    UNROLLED_FOR (size_t b = 0; b < RUNNING / 8; b++) {
                        int16x8_t left = vaddq_s16(inputs[b][0], wb), right = vaddq_s16(inputs[b][1], wa);
                        int32x4_t *sum = running + 8 * b + n;
                        sum[0] = vmlal_s16(sum[0], vget_low_s16(left), vget_low_s16(right));
                        sum[1] = add_high_products(sum[1], left, right);
                    }
                }
            }
        }
        store_sums(running, 8, sub->sums + i * sub->sum_spacing, sub->sum_spacing);
    }
}

#define TARGET NEON
#define VECTOR_BYTES 16
#include "toom_cook_lanes.h"

NEON void activate(const int32_t *sums, size_t count, const Filters *shared, int8_t *out, size_t step) {
    const Filters filters = *shared; /* A copy, which no store to `out` can change. */
    for (size_t f = 0; f < FILTER_GROUP; f += 16)
        for (size_t i = 0; i < count; i++) {
            int32x4_t largest[4];
            float32x4_t values[4];
            UNROLLED_FOR (size_t n = 0; n < 4; n++)
                largest[n] = vdupq_n_s32(INT32_MIN);
            for (size_t r = i * filters.pool; r < (i + 1) * filters.pool; r++)
                UNROLLED_FOR (size_t n = 0; n < 4; n++)
                    largest[n] = vmaxq_s32(largest[n], vld1q_s32(sums + r * FILTER_GROUP + f + 4 * n));
            UNROLLED_FOR (size_t n = 0; n < 4; n++) {
                float32x4_t x = vmlaq_f32(vld1q_f32(filters.biases + f + 4 * n), vcvtq_f32_s32(largest[n]),
                                          vld1q_f32(filters.gains + f + 4 * n));
                x = vmaxq_f32(x, vmulq_n_f32(x, filters.slope));
                values[n] = vmaxq_f32(vminq_f32(x, vdupq_n_f32(LEVEL_SPAN)), vdupq_n_f32(-LEVEL_SPAN));
            }
            int16x8_t zero = vdupq_n_s16(filters.zero_point);
            vst1q_s8(out + i * step + f,
                     vcombine_s8(vqmovn_s16(vaddq_s16(to_shorts(values[0], values[1]), zero)),
                                 vqmovn_s16(vaddq_s16(to_shorts(values[2], values[3]), zero))));
        }
}

void use_neon(Path *path) {
#ifndef __ARM_NEON
    if (!(getauxval(AT_HWCAP) & HWCAP_ARM_NEON))
        return;
#endif
    *path = (Path){
        .name = "neon", .widen = widen, .narrow = narrow, .to_fixed = to_fixed, .energies = energies,
        .add_rows = add_rows, .add_weighted = add_weighted, .project = project, .vote = vote,
        .dot_rows = dot_rows, .mix_rows = mix_rows, .softmax = softmax, .activate = activate,
        .weight_run = 1, .subfilter = subfilter, .subfilter_paired = subfilter_paired,
        .toom_split = toom_split, .toom_join = toom_join,
    };
}

#else

void use_neon(Path *path) { (void)path; }

#endif
