/* Toom-Cook: six outputs of a filter of four taps from nine products, where the plain way takes 24.
 *
 *     y_i = sum over the points p of p^i W(p) (M_p . x) / M_p(p)
 *
 * W is the polynomial of the taps, and M_p the one that is zero at every other point. A fraction p is
 * multiplied through by its denominator. With these points, M_p . x and W(p) fit 16 bits even when added.
 *
 * Modulo 2^32, dividing by an odd number is multiplying by its inverse. Powers of two have none, so the
 * weights are scaled to give TOOM_SCALE times y, which is exact while that fits 32 bits. */
#ifndef EDGE_DIAG_TOOM_COOK_H
#define EDGE_DIAG_TOOM_COOK_H

#include <stddef.h>
#include <stdint.h>

#define TOOM_TAPS 4
#define TOOM_OUTPUTS 6
#define TOOM_POINTS (TOOM_TAPS + TOOM_OUTPUTS - 1)
#define TOOM_SCALE_BITS 3
#define TOOM_SCALE (1 << TOOM_SCALE_BITS)
#define TOOM_MOST_DEPTH (INT32_MAX / TOOM_SCALE / (255 * 127))

typedef struct {
    int32_t numerator, denominator;
    int32_t divisor; /* M_p(p) */
} ToomPoint;

/* Three pairs of opposite points, then 3, 0 and infinity. */
static const ToomPoint TOOM_POINT[TOOM_POINTS] = {
    {1, 1, 36},     {-1, 1, 72},  {2, 1, -360}, {-2, 1, -1800}, {1, 2, -1800},
    {-1, 2, -2520}, {3, 1, 4200}, {0, 1, 12},   {1, 0, 4},
};
enum { TOOM_PAIRS = 3, TOOM_THREE = 2 * TOOM_PAIRS, TOOM_ZERO, TOOM_INFINITY };

/* p^power, as a term of a polynomial with so many terms. */
static inline int32_t toom_power(ToomPoint point, size_t power, size_t terms) {
    int32_t product = 1;
    for (size_t n = 1; n < terms; n++)
        product *= n <= power ? point.numerator : point.denominator;
    return product;
}

static inline int32_t toom_even_divisor(ToomPoint point) { return point.divisor & -point.divisor; }

/* What a tap is multiplied by, in the weights of a point. */
static inline int32_t toom_tap_gain(ToomPoint point, size_t tap) {
    return toom_power(point, tap, TOOM_TAPS) * (TOOM_SCALE / toom_even_divisor(point));
}

/* Of the odd part of the divisor, modulo 2^32. Each of Newton's steps doubles the bits that are right. */
static inline uint32_t toom_inverse(ToomPoint point) {
    uint32_t odd = (uint32_t)(point.divisor / toom_even_divisor(point)), inverse = odd;
    for (int bits = 3; bits < 32; bits *= 2)
        inverse *= 2 - odd * inverse;
    return inverse;
}

#endif
