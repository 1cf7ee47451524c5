/* All that levels and signal checks ask of an axis's samples, in two passes. NumPy would take twenty.
 *
 * Included once for each instruction set, after fourier_lanes.h. */
#define SUMMED_AT_ONCE 1024 /* Sums of floats go on in double precision after so many samples. */

INLINE Floats where(Ints mask, Floats yes, Floats no) {
    return (Floats)(((Ints)yes & mask) | ((Ints)no & ~mask));
}

/* x86 has this as one instruction, which GCC does not find by itself. */
#ifndef MAXIMUM
#define MAXIMUM(a, b) where(a > b, a, b)
#endif
INLINE Floats highest_of(Floats a, Floats b) { return MAXIMUM(a, b); }
INLINE Floats vector_at(const float *from) { return *(const Floats *)from; }

INLINE double total(Floats lanes) {
    double sum = 0;
    for (size_t l = 0; l < WIDTH; l++)
        sum += lanes[l];
    return sum;
}

INLINE float highest_lane(Floats lanes) {
    float highest = lanes[0];
    for (size_t l = 1; l < WIDTH; l++)
        highest = lanes[l] > highest ? lanes[l] : highest;
    return highest;
}

INLINE size_t end_of_run(size_t first, size_t count) {
    return count - first < SUMMED_AT_ONCE ? count : first + SUMMED_AT_ONCE;
}

/* The samples from `at` on. Lanes past the end get `filler`. */
INLINE Floats filled(const float *x, size_t at, size_t count, float filler) {
    if (at + WIDTH <= count)
        return vector_at(x + at);
    float lanes[WIDTH];
    for (size_t l = 0; l < WIDTH; l++)
        lanes[l] = at + l < count ? x[at + l] : filler;
    return vector_at(lanes);
}

INLINE Summary extremes_and_mean(const float *x, size_t count) {
    const float last = x[count - 1];
    Floats highest = last + (Floats){0}, lowest_negated = -highest, steps = {0};
    double sum = 0; /* Of what each sample has over the last, so that an offset costs no precision. */
    for (size_t first = 0; first < count; first += SUMMED_AT_ONCE) {
        Floats sums = {0};
        for (size_t at = first, end = end_of_run(first, count); at < end; at += WIDTH) {
            const Floats here = filled(x, at, count, last), step = filled(x, at + 1, count, last) - here;
            highest = highest_of(here, highest), lowest_negated = highest_of(-here, lowest_negated);
            steps = highest_of(highest_of(step, -step), steps), sums += here - last;
        }
        sum += total(sums);
    }
    return (Summary){.lowest = -highest_lane(lowest_negated),
                     .highest = highest_lane(highest),
                     .mean = last + sum / (double)count,
                     .largest_step = highest_lane(steps)};
}

INLINE Summary summary_of(const float *x, size_t count, float *centred) {
    Summary s = extremes_and_mean(x, count);
    const double margin = 0.001 * (s.highest - s.lowest);
    const float mean = (float)s.mean, low = (float)(s.lowest + margin), high = (float)(s.highest - margin);
    const float peak = fmaxf((float)s.highest - mean, mean - (float)s.lowest);
    const float gain = peak > FLT_MIN ? 1 / peak : 0; /* Or fourth powers could overflow. */
    double squares = 0, fourths = 0;
    for (size_t first = 0; first < count; first += SUMMED_AT_ONCE) {
        Floats run_squares = {0}, run_fourths = {0};
        Ints at_lowest = {0}, at_highest = {0};
        for (size_t at = first, end = end_of_run(first, count); at < end; at += WIDTH) {
            const Floats here = filled(x, at, count, NAN), off = filled(x, at, count, mean) - mean;
            const Floats square = (off * gain) * (off * gain);
            run_squares += square, run_fourths += square * square;
            at_lowest -= here <= low, at_highest -= here >= high;
            if (at + WIDTH <= count)
                *(Floats *)(centred + at) = off;
        }
        squares += total(run_squares), fourths += total(run_fourths);
        s.at_lowest += total(__builtin_convertvector(at_lowest, Floats));
        s.at_highest += total(__builtin_convertvector(at_highest, Floats));
    }
    for (size_t at = count / WIDTH * WIDTH; at < count; at++)
        centred[at] = x[at] - mean;
    s.peak = peak, s.rms = peak * sqrt(squares / (double)count);
    s.kurtosis = squares > 0 ? fourths * (double)count / (squares * squares) : 0;
    return s;
}

TARGET static void summarise(const float *samples, size_t rows, size_t count, float *centred,
                             Summary *summaries) {
    for (size_t r = 0; r < rows; r++)
        summaries[r] = summary_of(samples + r * count, count, centred + r * count);
}

TARGET static void scale_to_peak(const float *x, size_t count, float *restrict scaled, float *peak) {
    Floats highest = {0};
    for (size_t at = 0; at < count; at += WIDTH) {
        const Floats here = filled(x, at, count, 0);
        highest = highest_of(highest_of(here, -here), highest);
    }
    const float gain = 1 / (*peak = highest_lane(highest) + 1e-30f);
    for (size_t at = 0; at < count; at++)
        scaled[at] = x[at] * gain;
}
