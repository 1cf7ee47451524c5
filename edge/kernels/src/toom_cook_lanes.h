/* A path's `toom_split` and `toom_join`. Included once for each, with its TARGET and VECTOR_BYTES. */
#include "toom_cook.h"

/* Unsigned, as the steps on the way may wrap. */
typedef uint16_t ToomShorts __attribute__((vector_size(VECTOR_BYTES), aligned(2), may_alias));
typedef uint32_t ToomWords __attribute__((vector_size(VECTOR_BYTES), aligned(4), may_alias));
typedef int32_t ToomSums __attribute__((vector_size(VECTOR_BYTES), aligned(4), may_alias));

/* Multiplies by the polynomial that is zero at one pair of points: (b z)^2 - a^2, for the points +-a/b. */
TARGET void cancel_pair(ToomPoint point, const ToomShorts *in, size_t count, ToomShorts *out) {
    UNROLLED_FOR (size_t k = 0; k < count; k++)
        out[k] = in[k + 2] * (uint16_t)(point.denominator * point.denominator) -
                 in[k] * (uint16_t)(point.numerator * point.numerator);
}

/* Each M_p is applied a factor at a time, as the points share most of their factors. */
TARGET void toom_split(const int16_t *rows, size_t width, size_t blocks, int16_t *out, size_t apart) {
    for (size_t block = 0; block < blocks; block++, rows += TOOM_OUTPUTS * width, out += width)
        for (size_t e = 0; e < width; e += VECTOR_BYTES / sizeof *rows) {
            ToomShorts x[TOOM_POINTS], no_three[8], at[TOOM_POINTS], six[6], four[4], two[2];
            UNROLLED_FOR (size_t k = 0; k < TOOM_POINTS; k++)
                x[k] = *(const ToomShorts *)(rows + k * width + e);
            UNROLLED_FOR (size_t k = 0; k < 8; k++)
                no_three[k] = x[k + 1] - 3 * x[k];

            UNROLLED_FOR (size_t pair = 0; pair < TOOM_PAIRS; pair++) {
                const ToomPoint point = TOOM_POINT[2 * pair];
                cancel_pair(TOOM_POINT[pair == 0 ? 2 : 0], no_three, 6, six);
                cancel_pair(TOOM_POINT[pair == 2 ? 2 : 4], six, 4, four);
                ToomShorts even = four[2] * (uint16_t)point.denominator;
                ToomShorts odd = four[1] * (uint16_t)point.numerator;
                at[2 * pair] = even + odd, at[2 * pair + 1] = even - odd;
            }
            cancel_pair(TOOM_POINT[4], four, 2, two);
            at[TOOM_ZERO] = two[0], at[TOOM_INFINITY] = two[1];

            cancel_pair(TOOM_POINT[0], x + 1, 5, six);
            cancel_pair(TOOM_POINT[2], six, 3, four);
            cancel_pair(TOOM_POINT[4], four, 1, at + TOOM_THREE);
            UNROLLED_FOR (size_t p = 0; p < TOOM_POINTS; p++)
                *(ToomShorts *)(out + p * apart + e) = at[p];
        }
}

TARGET void toom_join(const int32_t *products, size_t apart, size_t blocks, int32_t *sums) {
    for (size_t block = 0; block < blocks; block++, sums += TOOM_OUTPUTS * FILTER_GROUP)
        for (size_t f = 0; f < FILTER_GROUP; f += VECTOR_BYTES / sizeof *sums) {
            ToomWords at[TOOM_POINTS];
            UNROLLED_FOR (size_t p = 0; p < TOOM_POINTS; p++)
                at[p] = *(const ToomWords *)(products + p * apart + block * FILTER_GROUP + f) *
                        toom_inverse(TOOM_POINT[p]);
            UNROLLED_FOR (size_t i = 0; i < TOOM_OUTPUTS; i++) {
                ToomWords sum = {0};
                UNROLLED_FOR (size_t p = 0; p < TOOM_THREE; p += 2)
                    sum += (i % 2 ? at[p] - at[p + 1] : at[p] + at[p + 1]) *
                           (uint32_t)toom_power(TOOM_POINT[p], i, TOOM_OUTPUTS);
                UNROLLED_FOR (size_t p = TOOM_THREE; p < TOOM_POINTS; p++)
                    sum += at[p] * (uint32_t)toom_power(TOOM_POINT[p], i, TOOM_OUTPUTS);
                *(ToomSums *)(sums + i * FILTER_GROUP + f) = (ToomSums)sum >> TOOM_SCALE_BITS;
            }
        }
}
