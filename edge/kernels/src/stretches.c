/* The mean or the maximum of each stretch of a row. */
#include "exported.h"

/* Also where it is no number. */
static double within(double edge, double last) { return edge > 0 ? edge < last ? edge : last : 0; }

static double sum_between(const float *values, size_t first, size_t end) {
    double sums[4] = {0}; /* One sum alone would wait on itself. */
    for (; first + 4 <= end; first += 4)
        for (size_t n = 0; n < 4; n++)
            sums[n] += values[first + n];
    for (; first < end; first++)
        sums[0] += values[first];
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

void edge_diag_stretch_means(const FloatRows *rows, const double *edges, size_t count, float *means) {
    const double room = (double)rows->width - 2 - (double)count;
    for (size_t r = 0; r < rows->rows; r++) {
        const float *values = rows->first + r * rows->width + 1;
        for (size_t n = 0; n + 1 < count; n++) {
            const double from = within(edges[n], room + (double)n);
            const double to = within(edges[n + 1], room + (double)n + 1);
            const size_t first = (size_t)from, end = (size_t)to;
            const double sum = sum_between(values, first, end) + (to - (double)end) * values[end] -
                               (from - (double)first) * values[first];
            *means++ = to > from ? (float)(sum / (to - from)) : values[first];
        }
    }
}

static float highest_between(const float *values, size_t first, size_t end) {
    float highest[4] = {values[first], values[first], values[first], values[first]};
    for (; first + 4 <= end; first += 4)
        for (size_t n = 0; n < 4; n++)
            highest[n] = highest[n] > values[first + n] ? highest[n] : values[first + n];
    for (; first < end; first++)
        highest[0] = highest[0] > values[first] ? highest[0] : values[first];
    for (size_t n = 1; n < 4; n++)
        highest[0] = highest[0] > highest[n] ? highest[0] : highest[n];
    return highest[0];
}

bool edge_diag_stretch_maxima(const FloatRows *rows, const Picks *picks, float *maxima) {
    const double last = (double)(rows->width - 1);
    const size_t count = picks->positions_each / 2;
    for (size_t group = 0; group < picks->groups; group++, maxima += picks->rows_each * count)
        for (size_t n = 0; n < count; n++) {
            const double *edges = picks->positions + group * picks->positions_each + 2 * n;
            const size_t first = (size_t)within(edges[0] / picks->step + 0.5, last);
            const size_t end = (size_t)within(edges[1] / picks->step + 0.5, last);
            for (size_t r = 0; r < picks->rows_each; r++) {
                const size_t row = picks->rows[group * picks->rows_each + r];
                if (row >= rows->rows)
                    return false;
                maxima[r * count + n] = highest_between(rows->first + row * rows->width, first, end);
            }
        }
    return true;
}
