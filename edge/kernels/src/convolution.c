/* The patches of a one-axis convolution are overlapping runs of the input, so none is ever built. The work
 * goes a stretch at a time, so that the 32-bit sums stay in the first-level cache until they are pooled. */
#include "convolution.h"

#include <string.h>

#include "arena.h"
#include "fast_fir.h"

#define STRETCH_PATCHES 64

typedef struct {
    size_t depth, filters; /* Both padded. */
    size_t step;           /* From one patch to the next. */
    size_t positions;      /* Of the output, in one stretch. */
    FastFir fir;           /* On a path with no `convolve`, in place of the weights and the offsets. */
    int8_t *weights;       /* [filters / FILTER_GROUP], each as in Filters */
    int32_t *offsets;
    float *gains, *biases;
    int8_t *stretch; /* Of the input, padded and shifted. */
    int32_t *sums;   /* [patches][FILTER_GROUP] */
    int8_t *spill;   /* [positions][FILTER_GROUP]: the output of a last group that is not full. */
    uint64_t bytes;
} Buffers;

static size_t smaller(size_t a, size_t b) { return a < b ? a : b; }

static size_t depth_of(const ConvolutionParams *params) {
    return (size_t)params->weights.shape[2] * (size_t)params->input.size;
}

static Buffers buffers_over(const ConvolutionParams *params, bool is_split, void *scratch) {
    size_t pool = (size_t)params->options.pool;
    Buffers b = {.depth = round_up(depth_of(params), PATCH_GROUP),
                 .filters = round_up((size_t)params->output.size, FILTER_GROUP),
                 .step = (size_t)params->options.stride * (size_t)params->input.size};
    Arena arena = arena_over(scratch);
    if (is_split) {
        size_t patches = (size_t)params->output.count * pool;
        FirShape shape = {(size_t)params->output.size, depth_of(params), b.step, patches, pool};
        b.fir = fast_fir_take(&arena, shape);
        b.positions = b.fir.most_blocks * b.fir.block / pool;
        b.stretch = arena_take(&arena, 1, b.fir.sequence_length, sizeof(int8_t));
        b.sums = b.fir.sums;
    } else {
        b.positions = (STRETCH_PATCHES + pool - 1) / pool;
        size_t patches = round_up(b.positions * pool, PATCH_GROUP);
        b.weights = arena_take(&arena, b.filters, b.depth, sizeof(int8_t));
        b.offsets = arena_take(&arena, 1, b.filters, sizeof(int32_t));
        b.stretch = arena_take(&arena, 1, (uint64_t)patches * b.step + b.depth, sizeof(int8_t));
        b.sums = arena_take(&arena, patches, FILTER_GROUP, sizeof(int32_t));
    }
    b.gains = arena_take(&arena, 1, b.filters, sizeof(float));
    b.biases = arena_take(&arena, 1, b.filters, sizeof(float));
    b.spill = arena_take(&arena, b.positions, FILTER_GROUP, sizeof(int8_t));
    b.bytes = arena.used;
    return b;
}

static const char *check_geometry(const ConvolutionParams *params) {
    const int32_t *shape = params->weights.shape;
    const ConvolutionOptions *options = &params->options;
    if (shape[0] != params->output.size || shape[1] != 1 || shape[2] < 1 || shape[3] != params->input.size)
        return "the weights' shape is not [F, 1, T, C]";
    if (shape[2] > MAX_DEPTH / shape[3])
        return "the filters are too large";
    if (options->stride < 1 || options->stride > MAX_STRIDE || options->pool < 1 ||
        options->pool > MAX_STRIDE)
        return "the stride or the pool is out of range";
    if (options->padding < 0 || options->padding >= shape[2])
        return "the padding is out of range";
    int64_t last_patch = (int64_t)params->output.count * options->pool - 1;
    if (last_patch * options->stride - options->padding >= params->input.count)
        return "the output is too long for the input";
    return NULL;
}

const char *convolution_check(const ConvolutionParams *params) {
    const char *problem;
    if ((problem = capsules_check(&params->input)) || (problem = capsules_check(&params->output)) ||
        (problem = check_geometry(params)) || (problem = scales_check(&params->weights, params->output.size)))
        return problem;
    if (params->input.batches != params->output.batches)
        return "the output's batch size differs from the input's";
    if (!(params->options.slope >= 0 && params->options.slope <= 1))
        return "the slope is out of range";
    /* Both ways, so that every processor takes the same models. */
    if (buffers_over(params, false, NULL).bytes > MAX_SCRATCH_BYTES ||
        buffers_over(params, true, NULL).bytes > MAX_SCRATCH_BYTES)
        return "the layer is too large";
    if (memchr(params->weights.data, INT8_MIN, (size_t)params->output.size * depth_of(params)))
        return "a weight is -128";
    return NULL;
}

size_t convolution_scratch_bytes(const Path *path, const ConvolutionParams *params) {
    return (size_t)buffers_over(params, !path->convolve, NULL).bytes;
}

static void lay_out_bytes(const Path *path, const ConvolutionParams *params, const Buffers *b) {
    const int8_t *weight = params->weights.data;
    for (size_t f = 0; f < (size_t)params->output.size; f++) {
        int8_t *first = b->weights + f / FILTER_GROUP * FILTER_GROUP * b->depth + f % FILTER_GROUP * 4;
        for (size_t d = 0; d < depth_of(params); d++, weight++) {
            first[d / 4 * FILTER_GROUP * 4 + d % 4] = *weight;
            b->offsets[f] -= *weight * (params->input.zero_point + path->patch_shift);
        }
    }
}

void convolution_prepare(const Path *path, const ConvolutionParams *params, void *scratch) {
    memset(scratch, 0, convolution_scratch_bytes(path, params));
    Buffers b = buffers_over(params, !path->convolve, scratch);
    if (path->convolve)
        lay_out_bytes(path, params, &b);
    else
        fast_fir_prepare(&b.fir, path, params->weights.data);
    for (size_t f = 0; f < (size_t)params->output.size; f++) {
        b.gains[f] = params->input.scale * weight_scale(&params->weights, f) / params->output.scale;
        b.biases[f] = b.gains[f] * (float)word_at((const char *)params->biases + f * sizeof(int32_t));
    }
}

/* The patches over one batch's input from `start`. They lie in a copy if it must be padded or shifted. */
static Patches load_stretch(const Path *path, const ConvolutionParams *params, const Buffers *b,
                            const int8_t *input, ptrdiff_t start, size_t count) {
    Patches patches = {b->stretch, round_up(count, PATCH_GROUP), b->depth, b->step};
    size_t wanted =
        path->convolve ? (patches.count - 1) * patches.step + patches.depth : b->fir.sequence_length;
    size_t before = start < 0 ? (size_t)-start : 0, from = start < 0 ? 0 : (size_t)start;
    size_t inside = smaller(wanted - before, (size_t)params->input.count * (size_t)params->input.size - from);
    if (inside == wanted && !path->patch_shift) {
        patches.bytes = input + from;
        return patches;
    }
    uint8_t *to = (uint8_t *)b->stretch, shift = path->patch_shift;
    memset(to, params->input.zero_point + shift, before);
    for (size_t at = 0; at < inside; at++)
        to[before + at] = (uint8_t)(input[from + at] + shift);
    memset(to + before + inside, params->input.zero_point + shift, wanted - before - inside);
    return patches;
}

static void filter_stretch(const Path *path, const ConvolutionParams *params, const Buffers *b,
                           Patches patches, size_t positions, int8_t *output) {
    size_t size = (size_t)params->output.size, pool = (size_t)params->options.pool;
    if (!path->convolve)
        fast_fir_load(&b->fir, path, patches.bytes, (int16_t)params->input.zero_point, positions * pool);
    for (size_t f = 0; f < size; f += FILTER_GROUP) {
        Filters filters = {.gains = b->gains + f,
                           .biases = b->biases + f,
                           .pool = pool,
                           .slope = params->options.slope,
                           .zero_point = (int16_t)params->output.zero_point};
        const bool is_full = f + FILTER_GROUP <= size;
        int8_t *to = is_full ? output + f : b->spill;
        const size_t step = is_full ? size : FILTER_GROUP;
        if (path->convolve)
            filters.weights = b->weights + f * b->depth, filters.offsets = b->offsets + f;
        if (path->filter_by_twos && pool == 2) {
            path->filter_by_twos(patches, positions, &filters, to, step);
        } else {
            if (path->convolve)
                path->convolve(patches, &filters, b->sums);
            else
                fast_fir_sum(&b->fir, path, f, positions * pool);
            path->activate(b->sums, positions, &filters, to, step);
        }
        for (size_t n = 0; !is_full && n < positions; n++)
            memcpy(output + n * size + f, b->spill + n * FILTER_GROUP, size - f);
    }
}

void convolution_s8(const Path *path, const ConvolutionParams *params, const int8_t *input, int8_t *output,
                    void *scratch) {
    Buffers b = buffers_over(params, !path->convolve, scratch);
    size_t pool = (size_t)params->options.pool, count = (size_t)params->output.count;
    for (int32_t batch = 0; batch < params->input.batches; batch++) {
        for (size_t first = 0; first < count; first += b.positions) {
            size_t positions = smaller(b.positions, count - first);
            ptrdiff_t start =
                (ptrdiff_t)(first * pool * b.step) - params->options.padding * params->input.size;
            Patches patches = load_stretch(path, params, &b, input, start, positions * pool);
            filter_stretch(path, params, &b, patches, positions, output);
            output += positions * (size_t)params->output.size;
        }
        input += (size_t)params->input.count * (size_t)params->input.size;
    }
}
