/* A speed through time: the spline that fits it, its integral, and the instants of equal angles. */
#include <math.h>

#include "exported.h"

/* Row n holds the matrix's elements from (n, n) to (n, n + SPLINE_BANDS - 1). */
typedef double Banded[SPLINE_BANDS];

/* By Gaussian elimination, which needs no pivoting on a positive definite matrix. */
static void solve(Banded *matrix, size_t count, double *values) {
    for (size_t n = 0; n < count; n++)
        for (size_t down = 1; down < SPLINE_BANDS && n + down < count; down++) {
            const double times = matrix[n][down] / matrix[n][0];
            for (size_t band = down; band < SPLINE_BANDS; band++)
                matrix[n + down][band - down] -= times * matrix[n][band];
            values[n + down] -= times * values[n];
        }
    for (size_t n = count; n-- > 0;) {
        for (size_t band = 1; band < SPLINE_BANDS && n + band < count; band++)
            values[n] -= matrix[n][band] * values[n + band];
        values[n] /= matrix[n][0];
    }
}

void edge_diag_spline(const Observations *seen, size_t knots, double *penalty, double *values) {
    Banded *matrix = (Banded *)penalty;
    const double last = (double)(knots - 1);
    for (size_t n = 0; n < knots; n++)
        values[n] = 0;
    for (size_t n = 0; n < seen->count; n++) {
        const double at = seen->positions[n] > 0 ? seen->positions[n] < last ? seen->positions[n] : last : 0;
        const size_t before = at < last ? (size_t)at : knots - 2;
        const double upper = at - (double)before, lower = 1 - upper, weight = seen->weights[n];
        matrix[before][0] += weight * lower * lower, matrix[before][1] += weight * lower * upper;
        matrix[before + 1][0] += weight * upper * upper;
        values[before] += weight * lower * seen->values[n];
        values[before + 1] += weight * upper * seen->values[n];
    }
    solve(matrix, knots, values);
}

void edge_diag_integral(const Polyline *curve, double start, double step, size_t count, double *integral) {
    const double *times = curve->times, *values = curve->values;
    size_t after = 0; /* The first point that lies beyond the time. */
    double sum = integral[0] = 0;
    for (size_t n = 1; n < count; n++) {
        const double time = start + ((double)n - 0.5) * step;
        while (after < curve->count && times[after] <= time)
            after++;
        if (after == 0 || after == curve->count) {
            sum += values[after ? after - 1 : 0];
        } else {
            const double share = (time - times[after - 1]) / (times[after] - times[after - 1]);
            sum += values[after - 1] + share * (values[after] - values[after - 1]);
        }
        integral[n] = sum * step;
    }
}

void edge_diag_evenly_along(const Polyline *curve, double rate, size_t count, double *restrict found) {
    const double *times = curve->times, *values = curve->values;
    size_t at = 0;
    for (size_t after = 0; after < curve->count; after++) {
        const double reach = ceil(times[after] * rate);
        const size_t end = reach > 0 ? reach < (double)count ? (size_t)reach : count : 0;
        if (end <= at)
            continue;
        const size_t before = after ? after - 1 : 0;
        const double width = times[after] - times[before];
        const double slope = width > 0 ? (values[after] - values[before]) / width : 0;
        const double first = values[before] + slope * ((double)at / rate - times[before]), step = slope / rate;
        for (int32_t n = 0; n < (int32_t)(end - at); n++)
            found[at + (size_t)n] = first + step * n;
        at = end;
    }
    for (; at < count; at++)
        found[at] = values[curve->count - 1];
}
