/* The inner loops, once for each instruction set. path_plain.c defines what each one means.
 *
 * Callers pad their arrays with zeros, so no loop has a remainder: every `count` and `columns`, and
 * the `rows` of a tile, are multiples of LANES. Matrices are dense and row-major. */
#ifndef EDGE_DIAG_PATH_H
#define EDGE_DIAG_PATH_H

#include <stddef.h>
#include <stdint.h>

#define LANES 16
#define OUTPUT_GROUP 4  /* `project` and `add_weighted` take output capsules in multiples of this. */
#define TILE_ROWS 64    /* Keeps a tile of 128-element capsules in the first-level cache. */
#define FILTER_GROUP 32 /* A convolution takes this many filters at a time. */
#define PATCH_GROUP 8   /* The number and the depth of patches are multiples of this. */
#define BLOCK_GROUP 4   /* The blocks of a subfilter come in multiples of this. */
#define MOST_FIR_STEPS 4

#ifndef UNROLLED_FOR
#define UNROLLED_FOR _Pragma("GCC unroll 16") for /* Keeps an array of sums in registers. */
#endif

typedef struct {
    int16_t *data;
    size_t rows, columns;
} ShortMatrix;

typedef struct {
    float *data;
    size_t rows, columns;
} FloatMatrix;

/* At most TILE_ROWS rows. Its elements, from -255 to 255, are `levels` less the zero point. */
typedef struct {
    const int8_t *levels;
    int16_t zero_point;
    int16_t *data; /* The elements themselves, on a path that has `widen`. */
    size_t rows, columns;
} TileRows;

/* What a filter sees at each of `count` positions: `depth` bytes, which begin `step` bytes apart. */
typedef struct {
    const int8_t *bytes;
    size_t count, depth, step;
} Patches;

/* A group of filters, and what follows them. */
typedef struct {
    const int8_t *weights; /* [depth / 4][FILTER_GROUP][4], from -127 to 127 */
    const int32_t *offsets;
    const float *gains, *biases; /* In levels of the output. The gains are positive. */
    size_t pool;
    float slope; /* From 0 to 1. */
    int16_t zero_point;
} Filters;

/* One of the short filters into which fast_fir.h splits a group of filters. With x = inputs + i * spacing:
 *
 *     sums[i][f] = sum over n of sources[n][i][f]
 *                + sum over t and e of weights[t][e][f] * x[t * spacing + e]
 *
 * modulo 2^32, for i below `blocks`, t below `taps` and e below `width`, which is even. */
typedef struct {
    const int16_t *inputs;
    const int16_t *weights; /* [taps * width / weight_run][FILTER_GROUP][weight_run] */
    const int32_t *sources[MOST_FIR_STEPS]; /* Each [blocks][FILTER_GROUP] */
    size_t source_count, blocks, taps, width, spacing;
    int32_t *sums;
    size_t sum_spacing;                        /* From one i to the next. */
    const int32_t *filter_terms, *block_terms; /* For `subfilter_paired`. */
} Subfilter;

typedef struct {
    const char *name;

    /* out = in - zero_point. NULL on a path whose loops read a tile's levels. */
    void (*widen)(const int8_t *in, size_t count, int16_t zero_point, int16_t *out);
    /* out[i][d] = saturate(round(tile[i][d] * gains[i]) + zero_point), for gains from 0 to 256 */
    void (*narrow)(TileRows tile, const float *gains, int16_t zero_point, int8_t *out);
    /* out = round(in * gain), which must fit */
    void (*to_fixed)(const float *in, size_t count, float gain, int16_t *out);

    /* out[i] = sum over d of tile[i][d]^2 */
    void (*energies)(TileRows tile, float *out);
    /* sums[d] += sum over i of tile[i][d] */
    void (*add_rows)(TileRows tile, float *sums);
    /* sums[j][d] += sum over i of weights[j][i] * tile[i][d] */
    void (*add_weighted)(TileRows tile, ShortMatrix weights, float *sums);
    /* out[j][i] = gains[j] * sum over d of probes[j][d] * tile[i][d], where the sum must fit 32 bits */
    void (*project)(TileRows tile, ShortMatrix probes, const float *gains, float *out);
    /* out[i] = gain * sum over d of weights[d][i] * inputs[d][i], for inputs from -255 to 255 */
    void (*vote)(ShortMatrix inputs, const int8_t *weights, float gain, float *out);

    /* out[r] = sum over c of matrix[r][c] * vector[c] */
    void (*dot_rows)(FloatMatrix matrix, const float *vector, float *out);
    /* out[c] = sum over r of amounts[r] * matrix[r][c] */
    void (*mix_rows)(FloatMatrix matrix, const float *amounts, float *out);
    /* Replaces each column by its softmax. */
    void (*softmax)(FloatMatrix logits);

    /* 0, or 128 where `convolve` wants that added to each level of the patches, as an unsigned byte. */
    uint8_t patch_shift;
    /* sums[i][f] = offsets[f] + sum over d of weights[f][d] * patches[i][d]. NULL on a path that would
     * rather take the subfilters below. */
    void (*convolve)(Patches patches, const Filters *filters, int32_t *sums);
    /* With x = gains[f] * (the largest sums[r][f] of the i-th `pool` rows) + biases[f], for i below `count`:
     * out[i * step + f] = saturate(round(max(x, slope * x)) + zero_point) */
    void (*activate)(const int32_t *sums, size_t count, const Filters *filters, int8_t *out, size_t step);

    /* Only where `convolve` is NULL. Their twin is the plain path's `convolve`, which splits nothing. */
    size_t weight_run; /* How many neighbouring weights of a filter one lane takes: 1 or 2. */
    void (*subfilter)(const Subfilter *sub);
    /* The same sums by Winograd's inner product, as many processors add faster than they multiply. Each
     * element a of a row's first half is paired with the element b that lies half a row further:
     *
     *     wa xa + wb xb = (xa + wb) (xb + wa) - wa wb - xa xb
     *
     * The last two terms come ready summed, as filter_terms[f] and block_terms[i]. Runs of weights from the
     * two halves take turns. The width is a multiple of 2 LANES. */
    void (*subfilter_paired)(const Subfilter *sub);
    /* out[p * apart + i * width] = M_p . (the rows from TOOM_OUTPUTS i on), as in toom_cook.h */
    void (*toom_split)(const int16_t *rows, size_t width, size_t blocks, int16_t *out, size_t apart);
    /* The sums of each block's outputs, from those of its points at products[p * apart + i * FILTER_GROUP] */
    void (*toom_join)(const int32_t *products, size_t apart, size_t blocks, int32_t *sums);

    /* The rest are shortcuts, and NULL on a path that gains nothing by them. */

    /* `convolve` and `activate` for a pool of two, with the sums never stored. */
    void (*filter_by_twos)(Patches patches, size_t count, const Filters *filters, int8_t *out, size_t step);
    /* The block_terms of a subfilter whose width is a multiple of 2 LANES. */
    void (*own_products)(const Subfilter *sub, int32_t *block_terms);
} Path;

Path plain_path(void);
/* Each puts its own loops into a path, if both the build and this processor have the instructions. */
void use_avx2(Path *path);
void use_avx512(Path *path); /* After use_avx2. */
void use_neon(Path *path);
void use_neon_dot(Path *path); /* After use_neon. */

/* The fastest path here, or a slower one that EDGE_DIAG_KERNELS names. */
Path chosen_path(void);

/* Beyond this, a value saturates whatever the zero point. */
#define LEVEL_SPAN 256.0f

static inline int32_t word_at(const void *from) {
    int32_t word;
    __builtin_memcpy(&word, from, sizeof word);
    return word;
}

static inline size_t round_up(size_t value, size_t step) { return (value + step - 1) / step * step; }

/* The vector exponential: e^x = 2^n * 2^f with n whole and |f| <= 1/2. These terms of the series of
 * 2^f, (ln 2)^k / k! from k = 5 down, leave a relative error below 4e-6. */
#define EXP2_SERIES {1.3333558e-3f, 9.6181291e-3f, 5.5504109e-2f, 2.4022651e-1f, 6.9314718e-1f, 1.0f}
#define LOG2_E 1.4426950f
#define LOWEST_LOGIT (-40.0f) /* Anything lower adds nothing, and leads to slow subnormal numbers. */

#endif
