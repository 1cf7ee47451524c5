/* Order statistics without a sort. Counting takes no branch, so it is done in vectors.
 *
 * Included once for each instruction set, after summary_lanes.h. */

INLINE size_t count_up_to(const float *x, size_t width, float limit) {
    Ints counts = {0}, others = {0};
    size_t at = 0;
    int32_t count = 0;
    for (; at + 2 * WIDTH <= width; at += 2 * WIDTH)
        counts -= vector_at(x + at) <= limit, others -= vector_at(x + at + WIDTH) <= limit;
    if (at + WIDTH <= width)
        counts -= vector_at(x + at) <= limit, at += WIDTH;
    counts += others;
    for (; at < width; at++)
        count += x[at] <= limit;
    for (size_t l = 0; l < WIDTH; l++)
        count += counts[l];
    return (size_t)count;
}

/* The highest of `sign` times each value, among those up to `limit`. */
INLINE float highest_up_to(const float *x, size_t width, float sign, float limit) {
    const Floats none = -INFINITY + (Floats){0};
    Floats highest = none;
    for (size_t at = 0; at < width; at += WIDTH) {
        /* The last vector overlaps the one before. */
        const size_t from = at + WIDTH > width && width >= WIDTH ? width - WIDTH : at;
        const Floats here = sign * filled(x, from, width, x[0]);
        highest = highest_of(where(here <= limit, here, none), highest);
    }
    return highest_lane(highest);
}

/* Powers span many decades, so positive numbers go by their bits, which is about by their logarithms. */
INLINE float between(float low, float high, float share) {
    if (!(low > 0))
        return low * (1 - share) + high * share;
    const int32_t bits = word_at(&low) + (int32_t)((float)(word_at(&high) - word_at(&low)) * share);
    memcpy(&low, &bits, sizeof low);
    return low;
}

/* Narrows the range of values until exactly `rank` + 1 lie under its top. Ties take it to the last bit. */
INLINE float at_rank(const float *x, size_t width, size_t rank, float low, float high) {
    const int32_t wanted = (int32_t)rank + 1;
    int32_t up_to_low = (int32_t)count_up_to(x, width, low), up_to_high = (int32_t)width;
    if (up_to_low >= wanted)
        return low;
    for (float middle = between(low, high, 0.5f); wanted < up_to_high && low < middle && middle < high;) {
        const int32_t count = (int32_t)count_up_to(x, width, middle), inside = up_to_high - up_to_low;
        if (count == wanted)
            return highest_up_to(x, width, 1, middle);
        if (count < wanted)
            low = middle, up_to_low = count;
        else
            high = middle, up_to_high = count;
        /* The counts show where to try next, if they have narrowed well. */
        const float share = ((float)(wanted - up_to_low) + 0.5f) / (float)(up_to_high - up_to_low + 1);
        middle = between(low, high, share);
        if (4 * (up_to_high - up_to_low) > 3 * inside || !(low < middle && middle < high))
            middle = between(low, high, 0.5f);
    }
    return high;
}

TARGET static void ranked(FloatRows rows, const size_t *ranks, size_t count, float *found) {
    for (size_t r = 0; r < rows.rows; r++) {
        const float *x = rows.first + r * rows.width;
        const float low = -highest_up_to(x, rows.width, -1, INFINITY);
        const float high = highest_up_to(x, rows.width, 1, INFINITY);
        for (size_t n = 0; n < count; n++)
            found[n * rows.rows + r] = at_rank(x, rows.width, ranks[n], low, high);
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
