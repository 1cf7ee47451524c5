/* Order statistics without a sort. Counting takes no branch, so it is done in vectors. One search would wait
 * on each of its counts, so every lane has a search of its own.
 *
 * Included once for each instruction set, after summary_lanes.h. */

typedef struct {
    const float *x;
    size_t whole; /* The values that fill whole vectors */
    Floats end;   /* The others, and then no numbers, which no comparison counts */
} Values;

INLINE Values values_of(const float *x, size_t width) {
    Values v = {x, width / WIDTH * WIDTH, NAN + (Floats){0}};
    if (v.whole < width)
        v.end = filled(x, v.whole, width, NAN);
    return v;
}

/* The lanes are still to be summed. */
INLINE Floats count_up_to(const Values *v, float limit) {
    Ints counts = -(v->end <= limit), others = {0};
    size_t at = 0;
    for (; at + 2 * WIDTH <= v->whole; at += 2 * WIDTH)
        counts -= vector_at(v->x + at) <= limit, others -= vector_at(v->x + at + WIDTH) <= limit;
    if (at < v->whole)
        counts -= vector_at(v->x + at) <= limit;
    return __builtin_convertvector(counts + others, Floats);
}

/* Of the searches that are still open. The others get 0. */
INLINE Floats counts_up_to(const Values values[WIDTH], Floats limits, Ints is_open) {
    Floats counts[WIDTH];
    for (size_t l = 0; l < WIDTH; l++)
        counts[l] = is_open[l] ? count_up_to(values + l, limits[l]) : (Floats){0};
    return lane_sums(counts);
}

/* The highest of `sign` times each value, among those up to `limit`. */
INLINE float highest_up_to(const Values *v, float sign, float limit) {
    const Floats none = -INFINITY + (Floats){0};
    Floats highest = where(sign * v->end <= limit, sign * v->end, none);
    for (size_t at = 0; at < v->whole; at += WIDTH) {
        const Floats here = sign * vector_at(v->x + at);
        highest = highest_of(limit == INFINITY ? here : where(here <= limit, here, none), highest);
    }
    return highest_lane(highest);
}

/* Powers span many decades, so positive numbers go by their bits, which is about by their logarithms. */
INLINE Floats between(Floats low, Floats high, Floats share) {
    const Ints is_positive = (low > 0) & (high > low), bits = (Ints)low & is_positive;
    const Floats span = __builtin_convertvector(((Ints)high & is_positive) - bits, Floats);
    const Floats by_bits = (Floats)(bits + __builtin_convertvector(span * share, Ints));
    return where(is_positive, by_bits, low * (1 - share) + high * share);
}

INLINE bool any_lane(Ints mask) {
    int32_t any = 0;
    for (size_t l = 0; l < WIDTH; l++)
        any |= mask[l];
    return any;
}

/* Narrows each range until exactly the `wanted` number lie up to its top. Ties take it to the last bit. */
INLINE Floats narrowed_tops(const Values values[WIDTH], float width, Floats wanted, Floats low, Floats high) {
    const Floats half = 0.5f + (Floats){0};
    Ints is_open = wanted < width;
    Floats up_to_low = counts_up_to(values, low, is_open), up_to_high = width + (Floats){0};
    high = where(up_to_low >= wanted, low, high);
    Floats middle = between(low, high, half);
    while (any_lane(is_open &= (wanted < up_to_high) & (low < middle) & (middle < high))) {
        const Floats counts = counts_up_to(values, middle, is_open), inside = up_to_high - up_to_low;
        const Ints is_low = is_open & (counts < wanted), is_high = is_open & ~is_low;
        low = where(is_low, middle, low), up_to_low = where(is_low, counts, up_to_low);
        high = where(is_high, middle, high), up_to_high = where(is_high, counts, up_to_high);
        /* The counts show where to try next, if they have narrowed well. */
        const Floats left = up_to_high - up_to_low;
        middle = between(low, high, where(is_open, (wanted - up_to_low + 0.5f) / (left + 1), half));
        const Ints is_sound = (4 * left <= 3 * inside) & (low < middle) & (middle < high);
        middle = where(is_sound, middle, between(low, high, half));
    }
    return high;
}

TARGET static void ranked(FloatRows rows, const size_t *ranks, size_t count, float *found) {
    for (size_t left = count * rows.rows, r = 0; left;) {
        const size_t lanes = left < WIDTH ? left : WIDTH;
        Values values[WIDTH];
        Floats wanted = (float)rows.width + (Floats){0}, low = {0}, high = {0}; /* A spare lane is closed. */
        for (size_t l = 0; l < lanes; l++) {
            const bool is_same_row = l && rows.rows == 1;
            values[l] = values_of(rows.first + r * rows.width, rows.width);
            wanted[l] = (float)(*ranks + 1);
            low[l] = is_same_row ? low[0] : -highest_up_to(values + l, -1, INFINITY);
            high[l] = is_same_row ? high[0] : highest_up_to(values + l, 1, INFINITY);
            if (++r == rows.rows)
                r = 0, ranks++;
        }
        const Floats tops = narrowed_tops(values, (float)rows.width, wanted, low, high);
        for (size_t l = 0; l < lanes; l++)
            *found++ = wanted[l] == (float)rows.width ? high[l] : highest_up_to(values + l, 1, tops[l]);
        left -= lanes;
    }
}

TARGET static void lowest_means(FloatRows rows, size_t count, float *means) {
    ranked(rows, &(size_t){count - 1}, 1, means);
    for (size_t r = 0; r < rows.rows; r++) {
        const float *x = rows.first + r * rows.width, top = means[r];
        Floats shortfalls = {0};
        for (size_t at = 0; at < rows.width; at += WIDTH)
            shortfalls += highest_of(top - filled(x, at, rows.width, top), (Floats){0});
        means[r] = (float)(top - total(shortfalls) / (double)count);
    }
}
