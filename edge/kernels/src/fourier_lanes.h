/* Fourier transforms: of a window, and from a band of its spectrum to the first lines of that band's
 * envelope.
 *
 * For an envelope, two library transforms would sort the samples into order, and compute ten times the lines
 * that are wanted. A magnitude does not care for order, so here the way back just retraces the passes of the
 * way there. Lane l of a vector holds the outputs l, l + WIDTH, l + 2 WIDTH and so on, and lanes meet only at
 * the ends.
 *
 * Included once for each instruction set, with WIDTH and TARGET defined. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "path.h"
#include "spectra.h"

#define INLINE static inline __attribute__((always_inline)) TARGET
#define CACHED_BYTES                                                                                         \
    16384 /* So much is taken through all its passes while it is in the first-level cache.                   \
           */

/* A shuffle's places, four at a time. On x86, a shuffle within such quads is the cheapest. */
#if WIDTH == 4
#define BY_QUAD(places, n) places(0, n)
#elif WIDTH == 8
#define BY_QUAD(places, n) places(0, n), places(4, n)
#else
#define BY_QUAD(places, n) places(0, n), places(4, n), places(8, n), places(12, n)
#endif
#define EVERY_OTHER_LANE(at, n) at + n, at + n + 2, WIDTH + at + n, WIDTH + at + n + 2
#define EVERY_OTHER_QUAD(at, n) 2 * at + n, 2 * at + n + 1, 2 * at + n + 2, 2 * at + n + 3
#define IN_TURN(at, n) at / 2 + n, WIDTH + at / 2 + n, at / 2 + n + 1, WIDTH + at / 2 + n + 1

#ifdef __clang__
#define SHUFFLED(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define SHUFFLED(a, b, ...) __builtin_shuffle(a, b, (Ints){__VA_ARGS__})
#endif

typedef int32_t Ints __attribute__((vector_size(4 * WIDTH)));
typedef float Floats __attribute__((vector_size(4 * WIDTH), aligned(4), may_alias));
typedef struct {
    Floats re, im;
} Lanes;

INLINE Lanes plus(Lanes a, Lanes b) { return (Lanes){a.re + b.re, a.im + b.im}; }
INLINE Lanes minus(Lanes a, Lanes b) { return (Lanes){a.re - b.re, a.im - b.im}; }
INLINE Lanes times_i(Lanes a) { return (Lanes){-a.im, a.re}; }
INLINE Lanes scaled(Lanes a, float by) { return (Lanes){a.re * by, a.im * by}; }
INLINE Lanes turned(Lanes a, Complex by) {
    return (Lanes){a.re * by.re - a.im * by.im, a.re * by.im + a.im * by.re};
}
INLINE Lanes product(Lanes a, Lanes b) {
    return (Lanes){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

INLINE Complex *row_of(ComplexRows rows, size_t r) { return rows.first + r * rows.step; }

/* A plan's tables. With w = e^(2 pi i / points), lane l of the "fan" of k is w^(l k). */
typedef struct {
    size_t rows;       /* points / WIDTH */
    Lanes *folds;      /* [WIDTH]: the fan of each multiple of `rows` */
    Lanes *near, *far; /* The fan of each k under RUN, and of each multiple of RUN up to `rows` */
    Complex *twiddles; /* [rows]: w^(WIDTH n) */
    uint32_t *places;  /* [rows]: where the passes leave each row of the result */
} Tables;

INLINE Tables tables_of(const Plan *plan) {
    Tables t = {.rows = plan->points / WIDTH, .folds = plan->tables};
    t.near = t.folds + WIDTH, t.far = t.near + RUN;
    t.twiddles = (Complex *)(t.far + t.rows / RUN + 1), t.places = (uint32_t *)(t.twiddles + t.rows);
    return t;
}

INLINE size_t radix_of(size_t span) { return span % 4 == 0 ? 4 : span % 2 == 0 ? 2 : span % 3 == 0 ? 3 : 5; }

static Complex root_of_unity(size_t n, size_t points) {
    const double angle = 2 * M_PI * (double)n / (double)points;
    return (Complex){(float)cos(angle), (float)sin(angle)};
}

TARGET static void fill_fans(Lanes *fans, size_t count, size_t step, size_t points) {
    for (size_t n = 0; n < count; n++)
        for (size_t l = 0; l < WIDTH; l++) {
            const Complex root = root_of_unity(l * n * step, points);
            fans[n].re[l] = root.re, fans[n].im[l] = root.im;
        }
}

TARGET static void make_plan(Plan *plan) {
    const Tables t = tables_of(plan);
    fill_fans(t.folds, WIDTH, t.rows, plan->points);
    fill_fans(t.near, RUN, 1, plan->points);
    fill_fans(t.far, t.rows / RUN + 1, RUN, plan->points);
    for (size_t n = 0; n < t.rows; n++) {
        size_t place = 0;
        for (size_t span = t.rows, digits = n; span > 1;) {
            const size_t radix = radix_of(span);
            span /= radix, place += digits % radix * span, digits /= radix;
        }
        t.twiddles[n] = root_of_unity(n, t.rows), t.places[n] = (uint32_t)place;
    }
}

/* x[j] = sum over n of x[n] e^(2 pi i j n / radix) */
INLINE void butterfly(Lanes *x, size_t radix) {
    Lanes first = x[0];
    if (radix == 2) {
        x[0] = plus(first, x[1]), x[1] = minus(first, x[1]);
    } else if (radix == 3) {
        Lanes sum = plus(x[1], x[2]), side = times_i(scaled(minus(x[1], x[2]), 0.8660254f));
        Lanes middle = minus(first, scaled(sum, 0.5f));
        x[0] = plus(first, sum), x[1] = plus(middle, side), x[2] = minus(middle, side);
    } else if (radix == 4) {
        Lanes even = plus(first, x[2]), odd = plus(x[1], x[3]);
        Lanes middle = minus(first, x[2]), side = times_i(minus(x[1], x[3]));
        x[0] = plus(even, odd), x[2] = minus(even, odd), x[1] = plus(middle, side),
        x[3] = minus(middle, side);
    } else {
        const float cosines[] = {0.30901699f, -0.80901699f}, sines[] = {0.95105652f, 0.58778525f};
        Lanes sums[] = {plus(x[1], x[4]), plus(x[2], x[3])}, steps[] = {minus(x[1], x[4]), minus(x[2], x[3])};
        x[0] = plus(first, plus(sums[0], sums[1]));
        UNROLLED_FOR (size_t j = 0; j < 2; j++) {
            Lanes middle = plus(first, plus(scaled(sums[0], cosines[j]), scaled(sums[1], cosines[1 - j])));
            Lanes side =
                times_i(plus(scaled(steps[0], sines[j]), scaled(steps[1], j ? -sines[0] : sines[1])));
            x[1 + j] = plus(middle, side), x[4 - j] = minus(middle, side);
        }
    }
}

INLINE Lanes magnitude(Lanes a) {
    Floats squares = a.re * a.re + a.im * a.im, sizes = {0};
    for (size_t l = 0; l < WIDTH; l++)
        sizes[l] = sqrtf(squares[l]);
    return (Lanes){sizes, {0}};
}

/* LAST and THERE_AND_BACK are for the last pass, whose twiddle factors are all 1. The latter takes the
 * magnitude between the two ways. */
typedef enum { THERE, BACK, LAST, THERE_AND_BACK } Way;

/* Splits each `span` of `count` rows into `radix` shorter transforms or, on the way back, joins those. */
INLINE void pass(const Tables *t, Lanes *rows, size_t count, size_t span, size_t radix, Way way) {
    const size_t part = span / radix, step = t->rows / span;
    const Complex *twiddles = t->twiddles;
    for (size_t n = 0; n < part; n++) {
        Complex by[5];
        UNROLLED_FOR (size_t j = 0; j < radix; j++)
            by[j] = twiddles[n * j * step];
        for (size_t at = n; at < count; at += span) {
            Lanes x[5];
            UNROLLED_FOR (size_t j = 0; j < radix; j++)
                x[j] = way == BACK && j ? turned(rows[at + j * part], by[j]) : rows[at + j * part];
            butterfly(x, radix);
            if (way == THERE_AND_BACK) {
                UNROLLED_FOR (size_t j = 0; j < radix; j++)
                    x[j] = magnitude(x[j]);
                butterfly(x, radix);
            }
            UNROLLED_FOR (size_t j = 0; j < radix; j++)
                rows[at + j * part] = way == THERE && j ? turned(x[j], by[j]) : x[j];
        }
    }
}

INLINE void any_pass(const Tables *t, Lanes *rows, size_t count, size_t span, Way way) {
    UNROLLED_FOR (size_t radix = 2; radix <= 5; radix++)
        if (radix == radix_of(span))
            pass(t, rows, count, span, radix, way);
}

/* Takes each `span` of `count` rows through all its passes and, for an envelope, back again. */
TARGET static void passes(const Tables *t, Lanes *rows, size_t count, size_t span, bool is_envelope) {
    if (span == 1) {
        rows[0] = is_envelope ? magnitude(rows[0]) : rows[0];
        return;
    }
    const size_t part = span / radix_of(span), together = count * sizeof *rows > CACHED_BYTES ? part : count;
    if (part == 1) {
        if (is_envelope)
            any_pass(t, rows, count, span, THERE_AND_BACK);
        else
            any_pass(t, rows, count, span, LAST);
        return;
    }
    any_pass(t, rows, count, span, THERE);
    for (size_t first = 0; first < count; first += together)
        passes(t, rows + first, together, part, is_envelope);
    if (is_envelope)
        any_pass(t, rows, count, span, BACK);
}

#define FOLDED_AT_ONCE 4 /* Rows. One sum alone would wait on itself. */

/* An input with zeros after it. */
typedef struct {
    const Complex *first;
    size_t size;
    Complex end[2 * FOLDED_AT_ONCE]; /* Around its end */
} Padded;

INLINE const Complex *padded_at(const Padded *in, size_t at) {
    if (at + FOLDED_AT_ONCE <= in->size)
        return in->first + at;
    return in->end + (at < in->size ? FOLDED_AT_ONCE - (in->size - at) : FOLDED_AT_ONCE);
}

/* Every WIDTH-th output has the input folded WIDTH times, and each lane's delay turns it. Half an input
 * apart, those turns differ only in sign. */
INLINE void fold_rows(const Tables *t, const Padded *in, size_t first, size_t count, Lanes *rows) {
    const Floats signs = t->folds[WIDTH / 2].re;
    Lanes sums[FOLDED_AT_ONCE];
    UNROLLED_FOR (size_t j = 0; j < WIDTH / 2; j++) {
        const Complex *early = padded_at(in, first + j * t->rows);
        const Complex *late = padded_at(in, first + (j + WIDTH / 2) * t->rows);
        const Lanes by = t->folds[j];
        UNROLLED_FOR (size_t n = 0; n < count; n++) {
            const Lanes both = {early[n].re + signs * late[n].re, early[n].im + signs * late[n].im};
            sums[n] = j ? (Lanes){sums[n].re + by.re * both.re - by.im * both.im,
                                  sums[n].im + by.re * both.im + by.im * both.re}
                        : both;
        }
    }
    UNROLLED_FOR (size_t n = 0; n < count; n++)
        rows[first + n] = product(sums[n], product(t->far[first / RUN], t->near[first % RUN + n]));
}

TARGET static void fold(Tables t, const Complex *input, size_t size, Lanes *restrict rows) {
    Padded in = {.first = input, .size = size};
    for (size_t back = 1; back <= FOLDED_AT_ONCE && back <= size; back++)
        in.end[FOLDED_AT_ONCE - back] = input[size - back];
    size_t first = 0;
    for (; first + FOLDED_AT_ONCE <= t.rows; first += FOLDED_AT_ONCE)
        fold_rows(&t, &in, first, FOLDED_AT_ONCE, rows);
    for (; first < t.rows; first++)
        fold_rows(&t, &in, first, 1, rows);
}

/* Lane n gets the sum of the lanes of vector n. The vectors are used up. */
INLINE Floats lane_sums(Floats vectors[WIDTH]) {
    UNROLLED_FOR (size_t left = WIDTH / 2; left; left /= 2)
        UNROLLED_FOR (size_t n = 0; n < left; n++) {
            const Floats a = vectors[2 * n], b = vectors[2 * n + 1];
            vectors[n] = left >= WIDTH / 4 ? SHUFFLED(a, b, BY_QUAD(EVERY_OTHER_LANE, 0)) +
                                                 SHUFFLED(a, b, BY_QUAD(EVERY_OTHER_LANE, 1))
                                           : SHUFFLED(a, b, BY_QUAD(EVERY_OTHER_QUAD, 0)) +
                                                 SHUFFLED(a, b, BY_QUAD(EVERY_OTHER_QUAD, 4));
        }
    return vectors[0];
}

/* Sums the lanes of each row. The envelope is real, so that is the conjugate of a line. */
TARGET static void unfold(Tables t, const Lanes *rows, Complex *lines, size_t bins) {
    const float gain = 1 / (float)(t.rows * WIDTH);
    for (size_t j = 0; j * t.rows < bins; j++)
        for (size_t row = 0, k = j * t.rows; row < t.rows && k < bins; row += WIDTH / 2, k += WIDTH / 2) {
            const Lanes far = scaled(product(t.folds[j], t.far[row / RUN]), gain);
            Floats parts[WIDTH];
            UNROLLED_FOR (size_t n = 0; n < WIDTH / 2; n++) {
                const Lanes terms = product(rows[row + n], product(far, t.near[row % RUN + n]));
                parts[2 * n] = terms.re, parts[2 * n + 1] = -terms.im;
            }
            const Floats done = lane_sums(parts);
            if (k + WIDTH / 2 <= bins) /* What lies past the last row is overwritten in the next turn. */
                *(Floats *)(lines + k) = done;
            else
                memcpy(lines + k, &done, (bins - k) * sizeof *lines);
        }
}

TARGET static void demodulate(const Plan *plan, ComplexRows bands, ComplexRows lines, void *scratch) {
    const Tables t = tables_of(plan);
    Lanes *rows = scratch;
    memset(rows + t.rows, 0, WIDTH * sizeof *rows);
    for (size_t r = 0; r < bands.rows; r++) {
        fold(t, row_of(bands, r), bands.bins, rows);
        passes(&t, rows, t.rows, t.rows, true);
        unfold(t, rows, row_of(lines, r), lines.bins);
    }
}

/* The even samples go in as real parts and the odd ones as imaginary parts, and symmetry parts them again. */
TARGET static void transform(const Plan *plan, const float *samples, const float *twiddles, ComplexRows lines,
                             void *scratch) {
    const Tables t = tables_of(plan);
    const size_t half = plan->points;
    const float gain = 0.25f / (float)half, *restrict cosines = twiddles,
                *restrict sines = twiddles + half + 1;
    Lanes *rows = scratch;
    float *re = (float *)(rows + t.rows), *im = re + half + WIDTH;
    for (size_t r = 0; r < lines.rows; r++, samples += 2 * half) {
        fold(t, (const Complex *)samples, half, rows);
        passes(&t, rows, t.rows, t.rows, false);
        for (size_t n = 0; n < t.rows; n++)
            ((Floats *)re)[n] = rows[t.places[n]].re, ((Floats *)im)[n] = rows[t.places[n]].im;
        re[half] = re[0], im[half] = im[0];
        Complex *restrict out = row_of(lines, r);
        for (size_t k = 0; k <= half; k++) {
            const Complex even = {re[k] + re[half - k], im[k] - im[half - k]};
            const Complex odd = {im[k] + im[half - k], re[half - k] - re[k]};
            out[k] = (Complex){gain * (even.re + cosines[k] * odd.re - sines[k] * odd.im),
                               -gain * (even.im + cosines[k] * odd.im + sines[k] * odd.re)};
        }
    }
}

/* The steps of `transform`, the other way round. */
TARGET static void transform_back(const Plan *plan, ComplexRows lines, const float *twiddles, float *samples,
                                  void *scratch) {
    const Tables t = tables_of(plan);
    const size_t half = plan->points;
    const float *restrict cosines = twiddles, *restrict sines = twiddles + half + 1;
    Lanes *rows = scratch;
    float *re = (float *)(rows + t.rows), *im = re + half + WIDTH;
    memset(re, 0, 2 * (half + WIDTH) * sizeof *re);
    for (size_t r = 0; r < lines.rows; r++, samples += 2 * half) {
        const Complex *restrict in = row_of(lines, r);
        for (size_t k = 0; k < lines.bins; k++)
            re[k] = in[k].re, im[k] = in[k].im;
        im[0] = im[half] = 0;
        Complex *restrict pairs = (Complex *)samples;
        for (size_t k = 0; k < half; k++) {
            const Complex even = {re[k] + re[half - k], im[k] - im[half - k]};
            const Complex odd = {re[k] - re[half - k], im[k] + im[half - k]};
            pairs[k] = (Complex){even.re - cosines[k] * odd.im - sines[k] * odd.re,
                                 even.im + cosines[k] * odd.re - sines[k] * odd.im};
        }
        fold(t, pairs, half, rows);
        passes(&t, rows, t.rows, t.rows, false);
        for (size_t n = 0; n < t.rows; n++) {
            const Lanes row = rows[t.places[n]];
            ((Floats *)samples)[2 * n] = SHUFFLED(row.re, row.im, BY_QUAD(IN_TURN, 0));
            ((Floats *)samples)[2 * n + 1] = SHUFFLED(row.re, row.im, BY_QUAD(IN_TURN, WIDTH / 2));
        }
    }
}
