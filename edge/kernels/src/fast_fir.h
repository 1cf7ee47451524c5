/* The sums of a convolution by nested fast-FIR (Karatsuba) steps, for paths with no dot product of bytes.
 *
 * Cut the input into rows x, one stride each, and the filter likewise into taps w. One step makes two outputs
 * from three filters of half the length, where the plain way takes four:
 *
 *     y0 = w0 x0 + w1 x1 = (w0 + w1) x1 + w0 (x0 - x1)
 *     y1 = w0 x1 + w1 x2 = (w0 + w1) x1 - w1 (x1 - x2)
 *
 * n nested steps make a block of 2^n outputs from 3^n subfilters, with (3/4)^n of the multiplications.
 * Differences and summed weights fit 16 bits. Partial sums may wrap, which leaves the whole sum exact.
 *
 * A filter of three or four taps on wide rows takes one step of toom_cook.h instead, which saves more. */
#ifndef EDGE_DIAG_FAST_FIR_H
#define EDGE_DIAG_FAST_FIR_H

#include <stdbool.h>

#include "arena.h"
#include "path.h"

typedef struct {
    size_t filters, depth, step; /* The last two as in Patches. */
    size_t patches, pool;        /* In all, and in the pool that one stretch must hold whole. */
} FirShape;

typedef struct {
    FirShape shape;
    size_t block, count;    /* The outputs of a block, and the subfilters that make them. */
    size_t taps, width;     /* Of a subfilter, padded. */
    size_t most_blocks;     /* In one stretch. */
    size_t sequence_length; /* Of each of `sequences`. */
    bool is_paired, is_toom_cook;
    Subfilter *subfilters; /* [filter groups][count] */
    int16_t *weights;      /* [filter groups][count], each as in Subfilter */
    int32_t *filter_terms; /* [filter groups][count][FILTER_GROUP] */
    int32_t *block_terms;  /* [count][most_blocks] */
    int16_t *sequences;    /* [block]: the stretch, differenced at each step whose bit its index has */
    int16_t *at_points;    /* [count][most_blocks][width]: Toom-Cook's inputs, in place of the differences */
    int32_t *sums;         /* [patches][FILTER_GROUP]: the result. The parts that outputs share follow. */
} FastFir;

FastFir fast_fir_take(Arena *arena, FirShape shape);

/* Call it once, on zeroed memory. The weights are [filters][depth]. */
void fast_fir_prepare(const FastFir *fir, const Path *path, const int8_t *weights);

/* Takes in the stretch under so many patches. It reads `sequence_length` levels. */
void fast_fir_load(const FastFir *fir, const Path *path, const int8_t *levels, int16_t zero_point,
                   size_t patches);

/* Leaves in `sums` what a path's `convolve` would, for the group of filters that begins at `first`. */
void fast_fir_sum(const FastFir *fir, const Path *path, size_t first, size_t patches);

#endif
