#include "fast_fir.h"

#include "toom_cook.h"

#define PAIRED_WIDTH 32 /* In narrower rows, the inputs' own products cost what pairing saves. */
#define READ_AHEAD 2    /* NEON loads four inputs to use two. */
#define STRETCH_BLOCKS 24 /* With fewer, fetching the weights sets the pace; with more, fetching the sums. */
#define LARGEST_BLOCK (1 << MOST_FIR_STEPS)
#define MOST_SUBFILTERS 81 /* 3^MOST_FIR_STEPS */

/* Where one subfilter reads and writes. Of `sums`, the first `block` slots are a block's outputs, and the
 * rest hold the parts that outputs share. */
typedef struct {
    size_t input;
    size_t slot, sources[MOST_FIR_STEPS], source_count;
    int32_t tap_gains[LARGEST_BLOCK]; /* Of the neighbouring taps that go into one of the subfilter's. */
} Place;

static size_t parts(size_t whole, size_t part) { return (whole + part - 1) / part; }
static size_t blocks_for(const FastFir *fir, size_t patches) {
    return round_up(parts(patches, fir->block), BLOCK_GROUP);
}
static size_t weights_each(const FastFir *fir) { return fir->taps * fir->width * FILTER_GROUP; }
static size_t slot_length(const FastFir *fir) { return fir->most_blocks * FILTER_GROUP; }

/* A step pays while it saves more products than the padding of the taps and the joining of sums cost. */
static void choose_steps(FastFir *fir) {
    const size_t joining = 4; /* A subfilter's cost beyond its products, in products. */
    fir->taps = parts(fir->shape.depth, fir->shape.step);
    fir->is_toom_cook = fir->shape.step % PAIRED_WIDTH == 0 && fir->taps > 2 && fir->taps <= TOOM_TAPS &&
                        fir->shape.depth <= TOOM_MOST_DEPTH;
    if (fir->is_toom_cook) {
        fir->block = TOOM_OUTPUTS, fir->count = TOOM_POINTS, fir->taps = 1;
        return;
    }
    for (fir->block = fir->count = 1; fir->block < LARGEST_BLOCK; fir->block *= 2, fir->count *= 3) {
        size_t halved = parts(fir->taps, 2);
        if (3 * (halved * fir->width + joining) >= 2 * (fir->taps * fir->width + joining))
            break;
        fir->taps = halved;
    }
}

FastFir fast_fir_take(Arena *arena, FirShape shape) {
    FastFir fir = {.shape = shape, .width = round_up(shape.step < shape.depth ? shape.step : shape.depth, 2)};
    fir.is_paired = fir.width % PAIRED_WIDTH == 0;
    choose_steps(&fir);
    size_t usual = shape.patches < STRETCH_BLOCKS * fir.block ? shape.patches : STRETCH_BLOCKS * fir.block;
    fir.most_blocks = blocks_for(&fir, usual < shape.pool ? shape.pool : usual);
    size_t subfilters = parts(shape.filters, FILTER_GROUP) * fir.count;
    size_t reach = fir.is_toom_cook ? TOOM_TAPS : fir.taps * fir.block;
    uint64_t last_row = (uint64_t)(fir.most_blocks * fir.block + reach - 2) * shape.step;
    uint64_t length = (last_row + fir.width + READ_AHEAD + LANES - 1) / LANES * LANES;
    fir.sequence_length = (size_t)length;
    fir.subfilters = arena_take(arena, 1, subfilters, sizeof(Subfilter));
    fir.weights = arena_take(arena, subfilters, weights_each(&fir), sizeof(int16_t));
    fir.filter_terms = arena_take(arena, subfilters, FILTER_GROUP, sizeof(int32_t));
    fir.block_terms = arena_take(arena, fir.count, fir.most_blocks, sizeof(int32_t));
    fir.sequences = arena_take(arena, fir.is_toom_cook ? 1 : fir.block, length, sizeof(int16_t));
    if (fir.is_toom_cook)
        fir.at_points = arena_take(arena, fir.count * fir.most_blocks, fir.width, sizeof(int16_t));
    size_t slots = fir.block + (fir.is_toom_cook ? fir.count : fir.block);
    fir.sums = arena_take(arena, slots, slot_length(&fir), sizeof(int32_t));
    return fir;
}

/* Lists the subfilters of one filter, each after those whose sums it starts from. Nothing is ever decimated:
 * at each step, neighbouring rows, taps and outputs just lie twice as far `apart`. */
static Place *split(const FastFir *fir, Place whole, size_t apart, Place *list) {
    if (apart == fir->block) {
        *list = whole;
        return list + 1;
    }
    Place shared = whole, even = whole;
    shared.input += apart * fir->shape.step;
    shared.slot = fir->block + apart; /* No other step's slots have this lowest bit. */
    shared.source_count = 0;

    even.input += apart * fir->sequence_length;
    even.sources[even.source_count++] = shared.slot;

    Place odd = even;
    odd.input += apart * fir->shape.step;
    odd.slot += apart;
    for (size_t n = 0; n < whole.source_count; n++)
        odd.sources[n] += apart;

    for (size_t n = 0; n < LARGEST_BLOCK; n++) {
        int32_t later = n < apart ? 0 : whole.tap_gains[n - apart];
        shared.tap_gains[n] += later;
        odd.tap_gains[n] = -later;
    }

    list = split(fir, shared, 2 * apart, list);
    list = split(fir, even, 2 * apart, list);
    return split(fir, odd, 2 * apart, list);
}

static void list_points(const FastFir *fir, Place *list) {
    for (size_t p = 0; p < TOOM_POINTS; p++) {
        list[p] = (Place){.input = p * fir->most_blocks * fir->width, .slot = fir->block + p};
        for (size_t tap = 0; tap < TOOM_TAPS; tap++)
            list[p].tap_gains[tap] = toom_tap_gain(TOOM_POINT[p], tap);
    }
}

static int16_t subfilter_weight(const FastFir *fir, const Place *place, const int8_t *filter, size_t tap,
                                size_t element) {
    int weight = 0;
    for (size_t n = 0; n < fir->block; n++) {
        size_t d = (tap * fir->block + n) * fir->shape.step + element;
        if (element < fir->shape.step && d < fir->shape.depth)
            weight += place->tap_gains[n] * filter[d];
    }
    return (int16_t)weight;
}

/* Returns the filter's term. `first` is where its first weight goes. */
static int32_t lay_out_weights(const FastFir *fir, size_t run, const Place *place, const int8_t *filter,
                               int16_t *first) {
    uint32_t own_products = 0;
    for (size_t d = 0; d < fir->taps * fir->width; d++) {
        size_t element = d % fir->width, runs = element / run;
        bool is_second = fir->is_paired && runs % 2;
        if (fir->is_paired)
            element = runs / 2 * run + element % run + (is_second ? fir->width / 2 : 0);
        int16_t *weight = first + d / run * run * FILTER_GROUP + d % run;
        *weight = subfilter_weight(fir, place, filter, d / fir->width, element);
        if (is_second)
            own_products += (uint32_t)(*weight * *(weight - run * FILTER_GROUP));
    }
    return (int32_t)-own_products;
}

/* A subfilter's last tap may hold nothing but padding. */
static size_t taps_needed(const FastFir *fir, const Place *place) {
    size_t first = (fir->taps - 1) * fir->block;
    for (const int32_t *gain = place->tap_gains; !*gain; gain++)
        first++;
    return first * fir->shape.step < fir->shape.depth ? fir->taps : fir->taps - 1;
}

static Subfilter subfilter_at(const FastFir *fir, const Place *place, size_t number) {
    /* Outputs go in their order in time, and shared parts a slot at a time. */
    bool is_output = place->slot < fir->block;
    Subfilter sub = {.inputs = (fir->is_toom_cook ? fir->at_points : fir->sequences) + place->input,
                     .weights = fir->weights + number * weights_each(fir),
                     .source_count = place->source_count,
                     .taps = taps_needed(fir, place),
                     .width = fir->width,
                     .spacing = fir->is_toom_cook ? fir->width : fir->block * fir->shape.step,
                     .sums = fir->sums + place->slot * (is_output ? FILTER_GROUP : slot_length(fir)),
                     .sum_spacing = (is_output ? fir->block : 1) * FILTER_GROUP,
                     .filter_terms = fir->filter_terms + number * FILTER_GROUP,
                     .block_terms = fir->block_terms + number % fir->count * fir->most_blocks};
    for (size_t n = 0; n < place->source_count; n++)
        sub.sources[n] = fir->sums + place->sources[n] * slot_length(fir);
    return sub;
}

void fast_fir_prepare(const FastFir *fir, const Path *path, const int8_t *weights) {
    Place places[MOST_SUBFILTERS];
    if (fir->is_toom_cook)
        list_points(fir, places);
    else
        split(fir, (Place){.tap_gains = {1}}, 1, places);
    for (size_t f = 0; f < fir->shape.filters; f++, weights += fir->shape.depth)
        for (size_t p = 0; p < fir->count; p++) {
            size_t number = f / FILTER_GROUP * fir->count + p, lane = f % FILTER_GROUP;
            int16_t *first = fir->weights + number * weights_each(fir) + lane * path->weight_run;
            fir->filter_terms[number * FILTER_GROUP + lane] =
                lay_out_weights(fir, path->weight_run, places + p, weights, first);
            if (!lane)
                fir->subfilters[number] = subfilter_at(fir, places + p, number);
        }
}

static void subtract(const int16_t *a, const int16_t *b, size_t count, int16_t *restrict out) {
#pragma GCC unroll 4
    for (size_t at = 0; at < count; at++)
        out[at] = (int16_t)(a[at] - b[at]);
}

static void take_differences(const FastFir *fir) {
    size_t length = fir->sequence_length;
    for (size_t apart = 1; apart < fir->block; apart *= 2)
        for (size_t n = 0; n < apart; n++) {
            const int16_t *from = fir->sequences + n * length;
            size_t shift = apart * fir->shape.step;
            subtract(from, from + shift, length - shift, fir->sequences + (n + apart) * length);
        }
}

static void plain_own_products(const Subfilter *sub, int32_t *block_terms) {
    const size_t half = sub->width / 2;
    for (size_t i = 0; i < sub->blocks; i++) {
        const int16_t *row = sub->inputs + i * sub->spacing;
        uint32_t sum = 0;
        for (size_t tap = 0; tap < sub->taps; tap++, row += sub->spacing)
            for (size_t at = 0; at < half; at++)
                sum += (uint32_t)(row[at] * row[at + half]);
        block_terms[i] = (int32_t)-sum;
    }
}

void fast_fir_load(const FastFir *fir, const Path *path, const int8_t *levels, int16_t zero_point,
                   size_t patches) {
    size_t blocks = blocks_for(fir, patches);
    path->widen(levels, fir->sequence_length, zero_point, fir->sequences);
    if (fir->is_toom_cook)
        path->toom_split(fir->sequences, fir->width, blocks, fir->at_points, fir->most_blocks * fir->width);
    else
        take_differences(fir);
    for (size_t p = 0; fir->is_paired && p < fir->count; p++) {
        Subfilter *sub = fir->subfilters + p;
        sub->blocks = blocks;
        (path->own_products ? path->own_products
                            : plain_own_products)(sub, fir->block_terms + p * fir->most_blocks);
    }
}

void fast_fir_sum(const FastFir *fir, const Path *path, size_t first, size_t patches) {
    size_t blocks = blocks_for(fir, patches);
    Subfilter *sub = fir->subfilters + first / FILTER_GROUP * fir->count;
    for (const Subfilter *end = sub + fir->count; sub < end; sub++) {
        sub->blocks = blocks;
        (fir->is_paired ? path->subfilter_paired : path->subfilter)(sub);
    }
    if (fir->is_toom_cook)
        path->toom_join(fir->sums + fir->block * slot_length(fir), slot_length(fir), blocks, fir->sums);
}
