/* Reads a loop's number and four sizes, then its input, and writes its output. Until the input ends.
 * Every block has its exact size, so that the sanitizers see any overrun. */
#include <stdio.h>
#include <stdlib.h>

#include "exported.h"

enum {
    DEMODULATE,
    TRANSFORM,
    WHITEN,
    HANN_POWER,
    LINE_POWER,
    JOIN_BLOCKS,
    OVER_FLOORS,
    TOPS,
    SUMMARISE,
    TONES,
    HARMONIC_SUMS,
    TRANSFORM_BACK,
    RANKED,
    LOWEST_MEANS,
    FADED_ENDS
};

static void *blocks[8];
static size_t block_count;

static void *bytes(size_t count) { return blocks[block_count++] = malloc(count); }
static void *floats(size_t count) { return bytes(count * sizeof(float)); }

static void *read_floats(size_t count) {
    void *block = floats(count);
    if (fread(block, sizeof(float), count, stdin) != count)
        exit(2);
    return block;
}

static ComplexRows rows_at(void *first, size_t rows, size_t bins) {
    return (ComplexRows){first, rows, bins, bins};
}

static Plan *plan_for(size_t points) {
    Plan *plan = bytes(edge_diag_plan_bytes(points));
    edge_diag_plan(points, plan);
    return plan;
}

/* `size` is a row's, in the input, and `count` the output's, in floats. */
static void *run(size_t loop, size_t rows, size_t size, size_t option, size_t count) {
    const bool is_real = loop == TRANSFORM || (loop >= JOIN_BLOCKS && loop != TRANSFORM_BACK);
    void *in = read_floats(rows * size * (is_real ? 1 : 2)), *out = floats(count);
    const ComplexRows spectra = rows_at(in, rows, size), lines = rows_at(out, rows, count / rows / 2);
    if (loop == DEMODULATE) {
        edge_diag_demodulate(plan_for(option), &spectra, &lines, bytes(edge_diag_scratch_bytes(option)));
    } else if (loop == TRANSFORM) {
        void *scratch = bytes(edge_diag_scratch_bytes(size / 2));
        edge_diag_transform(plan_for(size / 2), in, read_floats(size + 2), &lines, scratch);
    } else if (loop == TRANSFORM_BACK) {
        void *scratch = bytes(edge_diag_scratch_bytes(option));
        edge_diag_transform_back(plan_for(option), &spectra, read_floats(2 * option + 2), out, scratch);
    } else if (loop == WHITEN) {
        edge_diag_whiten(&(Whitening){option, 0.01f, 3}, &spectra, out, floats(3 * size));
    } else if (loop == HANN_POWER) {
        edge_diag_hann_power(&spectra, read_floats(rows), out);
    } else if (loop == LINE_POWER) {
        edge_diag_line_power(&spectra, option, out);
    } else if (loop == JOIN_BLOCKS) {
        edge_diag_join_blocks(&(Blocks){in, rows, size, option}, out);
    } else if (loop == OVER_FLOORS) {
        edge_diag_over_floors(&(Blocks){in, rows, size, option}, read_floats(count), out);
    } else if (loop == SUMMARISE) { /* With the option, the output is the centred rows. */
        void *other = option ? bytes(rows * sizeof(Summary)) : floats(rows * size);
        edge_diag_summarise(in, rows, size, option ? out : other, option ? other : out);
    } else if (loop == RANKED) { /* The option, and the highest. */
        edge_diag_ranked(&(FloatRows){in, rows, size}, (size_t[]){option, size - 1}, 2, out);
    } else if (loop == LOWEST_MEANS) {
        edge_diag_lowest_means(&(FloatRows){in, rows, size}, option, out);
    } else if (loop == FADED_ENDS) { /* The output has the peaks after the rows. */
        const FloatRows fade = {(float[]){0, 0.5}, 1, 2};
        edge_diag_faded_ends(&(FloatRows){in, rows, size}, option, &fade, out, (float *)out + rows * option);
    } else if (loop == TONES) {
        edge_diag_tones(&(Tones){rows, size, option, 0.9 * (double)size}, in, read_floats(2 * option), out);
    } else if (loop == HARMONIC_SUMS) {
        edge_diag_harmonic_sums(&(HarmonicSum){size, 2, in, (double[]){1, 0.5}}, read_floats(count),
                                count / 2, out);
    } else {
        double *found = out; /* Two harmonics of `option` rates. */
        edge_diag_tops(&(Comb){size, 2, 0.5, 0, in}, read_floats(2 * option), option, 1, found,
                       found + 4 * option);
    }
    return out;
}

int main(void) {
    uint32_t head[5];
    while (fread(head, sizeof head, 1, stdin) == 1) {
        fwrite(run(head[0], head[1], head[2], head[3], head[4]), sizeof(float), head[4], stdout);
        while (block_count)
            free(blocks[--block_count]);
    }
    return 0;
}
