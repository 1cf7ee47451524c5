/* Order statistics without a sort. Counting takes no branch, so it is done in vectors.
 *
 * Included once for each instruction set, after summary_lanes.h. */

INLINE size_t count_up_to(const float *x, size_t width, float limit) {
    Ints counts = {0};
    size_t at = 0;
    int32_t count = 0;
    for (; at + WIDTH <= width; at += WIDTH)
        counts -= vector_at(x + at) <= limit;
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

/* Powers span many decades, so between positive numbers it is about their geometric mean. */
INLINE float midway(float low, float high) {
    if (!(low > 0))
        return low / 2 + high / 2;
    const uint32_t bits = ((uint32_t)word_at(&low) + (uint32_t)word_at(&high)) / 2;
    memcpy(&low, &bits, sizeof low);
    return low;
}

/* Halves the range of values until exactly `rank` + 1 lie under its top. Only ties take it to the last bit. */
INLINE float at_rank(const float *x, size_t width, size_t rank, float low, float high) {
    if (count_up_to(x, width, low) > rank)
        return low;
    for (float middle; middle = midway(low, high), low < middle && middle < high;) {
        const size_t count = count_up_to(x, width, middle);
        if (count == rank + 1)
            return highest_up_to(x, width, 1, middle);
        low = count <= rank ? middle : low, high = count <= rank ? high : middle;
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
