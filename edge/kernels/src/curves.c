/* A speed through time: the spline that fits it, its integral, and the instants of equal angles. */
#include <math.h>
#include <string.h>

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

void edge_diag_spline(const Spline *spline, const Observations *seen, double *values, double *scratch) {
    const size_t knots = spline->knots;
    const double step = (spline->last - spline->first) / (double)(knots - 1);
    Banded *matrix = memcpy(scratch, spline->penalty, knots * sizeof(Banded));
    memset(values, 0, knots * sizeof *values);
    double lowest = INFINITY, highest = -INFINITY;
    for (size_t n = 0; step > 0 && n < seen->count; n++) {
        if (!(spline->first <= seen->times[n] && seen->times[n] <= spline->last))
            continue;
        const double at = (seen->times[n] - spline->first) / step, value = seen->values[n];
        const size_t before = at < (double)(knots - 1) ? (size_t)at : knots - 2;
        const double upper = at - (double)before, lower = 1 - upper, weight = seen->weights[n];
        matrix[before][0] += weight * lower * lower, matrix[before][1] += weight * lower * upper;
        matrix[before + 1][0] += weight * upper * upper;
        values[before] += weight * lower * value, values[before + 1] += weight * upper * value;
        lowest = fmin(lowest, value), highest = fmax(highest, value);
    }
    if (lowest > highest)
        return;
    solve(matrix, knots, values);
    for (size_t n = 0; n < knots; n++)
        values[n] = fmin(fmax(values[n], lowest - spline->most_beyond), highest + spline->most_beyond);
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
        const double first = values[before] + slope * ((double)at / rate - times[before]),
                     step = slope / rate;
        for (int32_t n = 0; n < (int32_t)(end - at); n++)
            found[at + (size_t)n] = first + step * n;
        at = end;
    }
    for (; at < count; at++)
        found[at] = values[curve->count - 1];
}
