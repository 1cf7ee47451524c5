/* The inner loops for AVX2 with FMA. No other code uses those, so the library loads on any x86-64. */
#include "path.h"

#if defined(__x86_64__) && defined(__GNUC__)

#include <immintrin.h>

#define AVX2 static inline __attribute__((target("avx2,fma")))

/* Held as __m256i, whose lanes are 64 bits wide, a running sum makes GCC copy it at every step. */
typedef int32_t Sums __attribute__((vector_size(32)));

AVX2 __m256i load(const int16_t *from) { return _mm256_loadu_si256((const void *)from); }
AVX2 __m256i load_bytes(const int8_t *from) {
    return _mm256_cvtepi8_epi16(_mm_loadu_si128((const void *)from));
}
AVX2 __m256i low_half(__m256i shorts) { return _mm256_cvtepi16_epi32(_mm256_castsi256_si128(shorts)); }
AVX2 __m256i high_half(__m256i shorts) { return _mm256_cvtepi16_epi32(_mm256_extracti128_si256(shorts, 1)); }
AVX2 __m256 scaled(__m256i ints, __m256 gain) { return _mm256_mul_ps(_mm256_cvtepi32_ps(ints), gain); }

AVX2 Sums products(__m256i a, __m256i b) { return (Sums)_mm256_madd_epi16(a, b); }

/* As _mm256_hadd_epi32, which takes twice as long on AMD's processors. */
AVX2 Sums pair_sums(Sums a, Sums b) {
    return (Sums)_mm256_add_epi32((__m256i)_mm256_shuffle_ps((__m256)a, (__m256)b, 0x88),
                                  (__m256i)_mm256_shuffle_ps((__m256)a, (__m256)b, 0xDD));
}

AVX2 void add_into(float *sums, __m256i ints) {
    _mm256_storeu_ps(sums, _mm256_add_ps(_mm256_loadu_ps(sums), _mm256_cvtepi32_ps(ints)));
}

/* Sixteen floats as rounded, saturated shorts. */
AVX2 __m256i to_shorts(__m256 low, __m256 high) {
    return _mm256_permute4x64_epi64(_mm256_packs_epi32(_mm256_cvtps_epi32(low), _mm256_cvtps_epi32(high)),
                                    0xD8);
}

/* Lane n of the result is the total of sums[n]. */
AVX2 __m256i totals(const Sums sums[8]) {
    __m256i low = (__m256i)pair_sums(pair_sums(sums[0], sums[1]), pair_sums(sums[2], sums[3]));
    __m256i high = (__m256i)pair_sums(pair_sums(sums[4], sums[5]), pair_sums(sums[6], sums[7]));
    return _mm256_add_epi32(_mm256_blend_epi32(low, high, 0xF0), _mm256_permute2x128_si256(low, high, 0x21));
}

AVX2 void widen(const int8_t *in, size_t count, int16_t zero_point, int16_t *out) {
    __m256i zero = _mm256_set1_epi16(zero_point);
    UNROLLED_FOR (size_t i = 0; i < count; i += LANES)
        _mm256_storeu_si256((void *)(out + i), _mm256_sub_epi16(load_bytes(in + i), zero));
}

AVX2 void narrow(TileRows tile, const float *gains, int16_t zero_point, int8_t *out) {
    __m256i zero = _mm256_set1_epi16(zero_point);
    for (size_t i = 0; i < tile.rows; i++) {
        __m256 gain = _mm256_set1_ps(gains[i]);
        for (size_t at = i * tile.columns; at < (i + 1) * tile.columns; at += LANES) {
            /* Unpacking and packing both keep to their half of a vector, so the order comes out right. */
            __m256i in = load(tile.data + at), signs = _mm256_srai_epi16(in, 15);
            __m256i low = _mm256_cvtps_epi32(scaled(_mm256_unpacklo_epi16(in, signs), gain));
            __m256i high = _mm256_cvtps_epi32(scaled(_mm256_unpackhi_epi16(in, signs), gain));
            __m256i levels = _mm256_adds_epi16(_mm256_packs_epi32(low, high), zero);
            _mm_storeu_si128((void *)(out + at), _mm_packs_epi16(_mm256_castsi256_si128(levels),
                                                                 _mm256_extracti128_si256(levels, 1)));
        }
    }
}

AVX2 void to_fixed(const float *in, size_t count, float gain, int16_t *out) {
    __m256 gains = _mm256_set1_ps(gain);
    for (size_t i = 0; i < count; i += LANES)
        _mm256_storeu_si256((void *)(out + i), to_shorts(_mm256_mul_ps(_mm256_loadu_ps(in + i), gains),
                                                         _mm256_mul_ps(_mm256_loadu_ps(in + i + 8), gains)));
}

AVX2 void energies(TileRows tile, float *out) {
    for (size_t i = 0; i < tile.rows; i += 8) {
        Sums sums[8] = {0};
        for (size_t d = 0; d < tile.columns; d += LANES)
            UNROLLED_FOR (size_t row = 0; row < 8; row++) {
                __m256i in = load(tile.data + (i + row) * tile.columns + d);
                sums[row] += products(in, in);
            }
        _mm256_storeu_ps(out + i, _mm256_cvtepi32_ps(totals(sums)));
    }
}

AVX2 void add_rows(TileRows tile, float *sums) {
    for (size_t d = 0; d < tile.columns; d += LANES) {
        __m256i sum = _mm256_setzero_si256(); /* TILE_ROWS * 255 fits a short. */
        UNROLLED_FOR (size_t i = 0; i < tile.rows; i++)
            sum = _mm256_add_epi16(sum, load(tile.data + i * tile.columns + d));
        add_into(sums + d, low_half(sum));
        add_into(sums + d + 8, high_half(sum));
    }
}

/* Two rows are interleaved, so that one multiply-add applies the weights of both. */
AVX2 void add_weighted(TileRows tile, ShortMatrix weights, float *sums) {
    for (size_t j = 0; j < weights.rows; j += OUTPUT_GROUP)
        for (size_t d = 0; d < tile.columns; d += LANES) {
            Sums low[OUTPUT_GROUP] = {0}, high[OUTPUT_GROUP] = {0};
#pragma GCC unroll 4
            for (size_t i = 0; i < tile.rows; i += 2) {
                __m256i first = load(tile.data + i * tile.columns + d);
                __m256i second = load(tile.data + (i + 1) * tile.columns + d);
                __m256i low_pairs = _mm256_unpacklo_epi16(first, second);
                __m256i high_pairs = _mm256_unpackhi_epi16(first, second);
                UNROLLED_FOR (size_t n = 0; n < OUTPUT_GROUP; n++) {
                    int32_t pair = word_at(weights.data + (j + n) * tile.rows + i);
                    low[n] += products(low_pairs, _mm256_set1_epi32(pair));
                    high[n] += products(high_pairs, _mm256_set1_epi32(pair));
                }
            }
            UNROLLED_FOR (size_t n = 0; n < OUTPUT_GROUP; n++) {
                float *row = sums + (j + n) * tile.columns + d;
                add_into(row, _mm256_permute2x128_si256((__m256i)low[n], (__m256i)high[n], 0x20));
                add_into(row + 8, _mm256_permute2x128_si256((__m256i)low[n], (__m256i)high[n], 0x31));
            }
        }
}

/* Four rows meet two probes at a time. */
AVX2 void project(TileRows tile, ShortMatrix probes, const float *gains, float *out) {
    for (size_t j = 0; j < probes.rows; j += 2) {
        __m256 gain = _mm256_set_m128(_mm_set1_ps(gains[j + 1]), _mm_set1_ps(gains[j]));
        for (size_t i = 0; i < tile.rows; i += 4) {
            Sums sums[8] = {0};
#pragma GCC unroll 4
            for (size_t d = 0; d < tile.columns; d += LANES) {
                __m256i first = load(probes.data + j * tile.columns + d);
                __m256i second = load(probes.data + (j + 1) * tile.columns + d);
                UNROLLED_FOR (size_t row = 0; row < 4; row++) {
                    __m256i in = load(tile.data + (i + row) * tile.columns + d);
                    sums[row] += products(in, first);
                    sums[row + 4] += products(in, second);
                }
            }
            __m256 both = scaled(totals(sums), gain);
            _mm_storeu_ps(out + j * tile.rows + i, _mm256_castps256_ps128(both));
            _mm_storeu_ps(out + (j + 1) * tile.rows + i, _mm256_extractf128_ps(both, 1));
        }
    }
}

AVX2 void vote(ShortMatrix inputs, const int8_t *weights, float gain, float *out) {
    for (size_t i = 0; i < inputs.columns; i += LANES) {
        __m256i low = _mm256_setzero_si256(), high = low;
        for (size_t at = i; at < inputs.rows * inputs.columns; at += inputs.columns) {
            /* 128 * 255 fits a short. */
            __m256i products = _mm256_mullo_epi16(load_bytes(weights + at), load(inputs.data + at));
            low = _mm256_add_epi32(low, low_half(products));
            high = _mm256_add_epi32(high, high_half(products));
        }
        _mm256_storeu_ps(out + i, scaled(low, _mm256_set1_ps(gain)));
        _mm256_storeu_ps(out + i + 8, scaled(high, _mm256_set1_ps(gain)));
    }
}

AVX2 void dot_rows(FloatMatrix matrix, const float *vector, float *out) {
    for (size_t r = 0; r < matrix.rows; r++) {
        const float *row = matrix.data + r * matrix.columns;
        __m256 low = _mm256_setzero_ps(), high = low;
        for (size_t c = 0; c < matrix.columns; c += LANES) {
            low = _mm256_fmadd_ps(_mm256_loadu_ps(row + c), _mm256_loadu_ps(vector + c), low);
            high = _mm256_fmadd_ps(_mm256_loadu_ps(row + c + 8), _mm256_loadu_ps(vector + c + 8), high);
        }
        __m256 eight = _mm256_add_ps(low, high);
        __m128 four = _mm_add_ps(_mm256_castps256_ps128(eight), _mm256_extractf128_ps(eight, 1));
        __m128 two = _mm_add_ps(four, _mm_movehl_ps(four, four));
        out[r] = _mm_cvtss_f32(_mm_add_ss(two, _mm_movehdup_ps(two)));
    }
}

AVX2 void mix_rows(FloatMatrix matrix, const float *amounts, float *out) {
    for (size_t c = 0; c < matrix.columns; c += LANES) {
        __m256 low = _mm256_setzero_ps(), high = low;
        for (size_t r = 0; r < matrix.rows; r++) {
            const float *from = matrix.data + r * matrix.columns + c;
            low = _mm256_fmadd_ps(_mm256_loadu_ps(from), _mm256_set1_ps(amounts[r]), low);
            high = _mm256_fmadd_ps(_mm256_loadu_ps(from + 8), _mm256_set1_ps(amounts[r]), high);
        }
        _mm256_storeu_ps(out + c, low);
        _mm256_storeu_ps(out + c + 8, high);
    }
}

/* e^x for x <= 0. */
AVX2 __m256 exponential(__m256 x) {
    static const float series[] = EXP2_SERIES;
    __m256 power = _mm256_mul_ps(_mm256_max_ps(x, _mm256_set1_ps(LOWEST_LOGIT)), _mm256_set1_ps(LOG2_E));
    __m256i whole = _mm256_cvtps_epi32(power);
    __m256 fraction = _mm256_sub_ps(power, _mm256_cvtepi32_ps(whole));
    __m256 sum = _mm256_set1_ps(series[0]);
    UNROLLED_FOR (size_t k = 1; k < sizeof series / sizeof *series; k++)
        sum = _mm256_fmadd_ps(sum, fraction, _mm256_set1_ps(series[k]));
    return _mm256_castsi256_ps(_mm256_add_epi32(_mm256_castps_si256(sum), _mm256_slli_epi32(whole, 23)));
}

AVX2 void softmax(FloatMatrix logits) {
    size_t end = logits.rows * logits.columns;
    for (size_t c = 0; c < logits.columns; c += 8) {
        __m256 highest = _mm256_loadu_ps(logits.data + c), total = _mm256_setzero_ps();
        for (size_t at = c; at < end; at += logits.columns)
            highest = _mm256_max_ps(highest, _mm256_loadu_ps(logits.data + at));
        for (size_t at = c; at < end; at += logits.columns) {
            __m256 share = exponential(_mm256_sub_ps(_mm256_loadu_ps(logits.data + at), highest));
            _mm256_storeu_ps(logits.data + at, share);
            total = _mm256_add_ps(total, share);
        }
        __m256 inverse = _mm256_div_ps(_mm256_set1_ps(1), total);
        for (size_t at = c; at < end; at += logits.columns)
            _mm256_storeu_ps(logits.data + at, _mm256_mul_ps(_mm256_loadu_ps(logits.data + at), inverse));
    }
}

/* Unsigned, as a subfilter's sums may wrap. */
typedef uint32_t Wrapping __attribute__((vector_size(32)));
#define AVX2_PART AVX2 __attribute__((always_inline)) /* So that the running sums stay in registers. */

/* Hides where a pointer came from. GCC would otherwise hold every address or weight of a loop, and spill. */
#define FORGET_ORIGIN(pointer) __asm__ volatile("" : "+r"(pointer))

AVX2_PART Wrapping load_sums(const int32_t *from) { return (Wrapping)_mm256_loadu_si256((const void *)from); }
AVX2_PART __m256i repeated(const void *word) { return _mm256_set1_epi32(word_at(word)); }

/* Weights that serve two blocks. GCC would load them for each, and the loads would then set the pace. */
AVX2_PART __m256i load_once(const int16_t *from) {
    __m256i weights = load(from);
    __asm__("" : "+x"(weights));
    return weights;
}

/* GCC would otherwise put the additions of an unrolled loop off until its end, and spill the products. */
AVX2_PART void add_now(Wrapping *running, Sums terms) {
    *running += (Wrapping)terms;
    __asm__ volatile("" : "+x"(*running));
}

AVX2_PART void add_sources(const Subfilter *sub, size_t block, Wrapping running[2][4]) {
    UNROLLED_FOR (size_t source = 0; source < MOST_FIR_STEPS; source++) {
        if (source == sub->source_count)
            break;
        const int32_t *from = sub->sources[source] + block * FILTER_GROUP;
        FORGET_ORIGIN(from);
        UNROLLED_FOR (size_t n = 0; n < 8; n++)
            running[n / 4][n % 4] += load_sums(from + 8 * n);
    }
}

AVX2_PART void store_sums(Wrapping running[2][4], int32_t *to, size_t spacing) {
    UNROLLED_FOR (size_t n = 0; n < 8; n++)
        _mm256_storeu_si256((void *)(to + n / 4 * spacing + n % 4 * 8), (__m256i)running[n / 4][n % 4]);
}

/* Two blocks meet all the filters at a time. */
AVX2_PART void add_pair(const int16_t *weights, const int16_t *row, size_t spacing, Wrapping running[2][4]) {
    __m256i first = repeated(row), second = repeated(row + spacing);
    UNROLLED_FOR (size_t n = 0; n < 4; n++) {
        __m256i w = load_once(weights + LANES * n);
        add_now(&running[0][n], products(w, first));
        add_now(&running[1][n], products(w, second));
    }
}

AVX2_PART void subfilter_shaped(const Subfilter *shared, size_t width, size_t taps) {
    const Subfilter sub = *shared; /* A copy, which no store can change. */
    for (size_t i = 0; i < sub.blocks; i += 2) {
        Wrapping running[2][4] = {0};
        const int16_t *weights = sub.weights, *row = sub.inputs + i * sub.spacing;
        FORGET_ORIGIN(weights);
#pragma GCC unroll 6
        for (size_t tap = 0; tap < taps; tap++, row += sub.spacing)
            for (size_t e = 0; e < width; e += 2, weights += 2 * FILTER_GROUP)
                add_pair(weights, row + e, sub.spacing, running);
        add_sources(&sub, i, running); /* Last, so that the first products need no addition. */
        store_sums(running, sub.sums + i * sub.sum_spacing, sub.sum_spacing);
    }
}

#define MOST_UNROLLED_TAPS 6

/* With one channel a loop costs nearly as much as its body, so each short length has code without one. */
AVX2 void subfilter(const Subfilter *sub) {
    if (sub->width != 2)
        subfilter_shaped(sub, sub->width, sub->taps);
    else if (sub->taps > MOST_UNROLLED_TAPS)
        subfilter_shaped(sub, 2, sub->taps);
    else
        UNROLLED_FOR (size_t taps = 0; taps <= MOST_UNROLLED_TAPS; taps++)
            if (sub->taps == taps)
                subfilter_shaped(sub, 2, taps);
}

AVX2_PART void add_two_pairs(const int16_t *weights, const int16_t *row, size_t half, size_t spacing,
                             Wrapping running[2][4]) {
    const __m256i xa[] = {repeated(row), repeated(row + spacing)};
    const __m256i xb[] = {repeated(row + half), repeated(row + spacing + half)};
    UNROLLED_FOR (size_t n = 0; n < 4; n++) {
        __m256i wa = load_once(weights + LANES * n), wb = load_once(weights + 2 * FILTER_GROUP + LANES * n);
        UNROLLED_FOR (size_t b = 0; b < 2; b++)
            add_now(&running[b][n], products(_mm256_add_epi16(xa[b], wb), _mm256_add_epi16(xb[b], wa)));
    }
}

AVX2 void subfilter_paired(const Subfilter *shared) {
    const Subfilter sub = *shared;
    const size_t half = sub.width / 2;
    for (size_t i = 0; i < sub.blocks; i += 2) {
        Wrapping running[2][4];
        const int16_t *weights = sub.weights, *row = sub.inputs + i * sub.spacing;
        UNROLLED_FOR (size_t n = 0; n < 8; n++)
            running[n / 4][n % 4] =
                load_sums(sub.filter_terms + n % 4 * 8) + (Wrapping)repeated(sub.block_terms + i + n / 4);
        add_sources(&sub, i, running);
        for (size_t tap = 0; tap < sub.taps; tap++, row += sub.spacing)
            for (const int16_t *from = row; from < row + half; from += LANES) {
                UNROLLED_FOR (size_t e = 0; e < LANES; e += 2, weights += 4 * FILTER_GROUP)
                    add_two_pairs(weights, from + e, half, sub.spacing, running);
            }
        store_sums(running, sub.sums + i * sub.sum_spacing, sub.sum_spacing);
    }
}

AVX2 void own_products(const Subfilter *sub, int32_t *block_terms) {
    const size_t half = sub->width / 2, spacing = sub->spacing;
    for (size_t i = 0; i < sub->blocks; i += BLOCK_GROUP) {
        Wrapping sums[BLOCK_GROUP] = {0};
        for (size_t tap = 0; tap < sub->taps; tap++)
            for (size_t e = 0; e < half; e += LANES)
                UNROLLED_FOR (size_t n = 0; n < BLOCK_GROUP; n++) {
                    const int16_t *from = sub->inputs + (i + n + tap) * spacing + e;
                    sums[n] -= (Wrapping)products(load(from), load(from + half));
                }
        Sums low = pair_sums((Sums)sums[0], (Sums)sums[1]), high = pair_sums((Sums)sums[2], (Sums)sums[3]);
        __m256i fours = (__m256i)pair_sums(low, high);
        _mm_storeu_si128((void *)(block_terms + i),
                         _mm_add_epi32(_mm256_castsi256_si128(fours), _mm256_extracti128_si256(fours, 1)));
    }
}

#define TARGET AVX2
#define VECTOR_BYTES 32
#include "toom_cook_lanes.h"

AVX2_PART void activate_pooled(const int32_t *sums, size_t count, size_t pool, const Filters *shared,
                               int8_t *out, size_t step) {
    const Filters filters = *shared; /* A copy, which no store to `out` can change. */
    __m256 gains[4], biases[4];
    UNROLLED_FOR (size_t n = 0; n < 4; n++) {
        gains[n] = _mm256_loadu_ps(filters.gains + 8 * n);
        biases[n] = _mm256_loadu_ps(filters.biases + 8 * n);
    }
    for (size_t i = 0; i < count; i++, out += step, sums += pool * FILTER_GROUP) {
        __m256i largest[4], ints[4];
        UNROLLED_FOR (size_t n = 0; n < 4; n++)
            largest[n] = (__m256i)load_sums(sums + 8 * n);
        for (size_t r = 1; r < pool; r++)
            UNROLLED_FOR (size_t n = 0; n < 4; n++)
                largest[n] =
                    _mm256_max_epi32(largest[n], (__m256i)load_sums(sums + r * FILTER_GROUP + 8 * n));
        UNROLLED_FOR (size_t n = 0; n < 4; n++) {
            __m256 x = _mm256_fmadd_ps(_mm256_cvtepi32_ps(largest[n]), gains[n], biases[n]);
            x = _mm256_max_ps(x, _mm256_mul_ps(x, _mm256_set1_ps(filters.slope)));
            x = _mm256_min_ps(x, _mm256_set1_ps(LEVEL_SPAN)); /* An overflow converts to INT32_MIN. */
            ints[n] = _mm256_cvtps_epi32(x);
        }
        __m256i zero = _mm256_set1_epi16(filters.zero_point);
        __m256i levels = _mm256_packs_epi16(_mm256_adds_epi16(_mm256_packs_epi32(ints[0], ints[1]), zero),
                                            _mm256_adds_epi16(_mm256_packs_epi32(ints[2], ints[3]), zero));
        const __m256i in_order = _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7);
        _mm256_storeu_si256((void *)out, _mm256_permutevar8x32_epi32(levels, in_order));
    }
}

AVX2 void activate(const int32_t *sums, size_t count, const Filters *filters, int8_t *out, size_t step) {
    if (filters->pool == 2) /* The usual pool needs no inner loop. */
        activate_pooled(sums, count, 2, filters, out, step);
    else
        activate_pooled(sums, count, filters->pool, filters, out, step);
}

void use_avx2(Path *path) {
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        *path = (Path){
            .name = "avx2", .widen = widen, .narrow = narrow, .to_fixed = to_fixed, .energies = energies,
            .add_rows = add_rows, .add_weighted = add_weighted, .project = project, .vote = vote,
            .dot_rows = dot_rows, .mix_rows = mix_rows, .softmax = softmax, .activate = activate,
            .weight_run = 2, .subfilter = subfilter, .subfilter_paired = subfilter_paired,
            .toom_split = toom_split, .toom_join = toom_join, .own_products = own_products,
        };
}

#else

void use_avx2(Path *path) { (void)path; }

#endif
