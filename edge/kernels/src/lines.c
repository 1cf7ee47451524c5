/* Reads the lines of spectra: their tops, their salience, their prominence and their width. */
#include <math.h>

#include "multiples.h"

static float larger(float a, float b) { return a > b ? a : b; }
static float smaller(float a, float b) { return a < b ? a : b; }

/* The nearest point, on either side of zero. Also where the position is no number. */
static size_t point_at(double position, size_t width) {
    const double nearest = fabs(position) + 0.5;
    return nearest < (double)width ? (size_t)nearest : width - 1;
}

static bool has_rows(const FloatRows *rows, const size_t *picked, size_t count) {
    for (size_t n = 0; n < count; n++)
        if (picked[n] >= rows->rows)
            return false;
    return true;
}

bool edge_diag_read_lines(const FloatRows *rows, const Picks *picks, size_t reach, float *found) {
    if (!has_rows(rows, picks->rows, picks->groups * picks->rows_each))
        return false;
    const size_t count = picks->positions_each;
    for (size_t group = 0; group < picks->groups; group++, found += picks->rows_each * count) {
        const size_t *picked = picks->rows + group * picks->rows_each;
        for (size_t n = 0; n < count; n++) {
            const double position = picks->positions[group * count + n] / picks->step;
            const size_t before = point_at(position - (double)reach, rows->width);
            const size_t here = point_at(position, rows->width);
            const size_t after = point_at(position + (double)reach, rows->width);
            for (size_t r = 0; r < picks->rows_each; r++) {
                const float *values = rows->first + picked[r] * rows->width;
                found[r * count + n] = larger(larger(values[before], values[here]), values[after]);
            }
        }
    }
    return true;
}

static void raise_to_beat(const FloatRows *rows, const Picks *picks, size_t group, double rate,
                          float *means) {
    const double line = picks->positions[2 * group];
    const double around[] = {rate, line - rate, line + rate, line + 2 * rate};
    size_t points[4];
    for (size_t n = 0; n < 4; n++)
        points[n] = point_at(around[n] / picks->step, rows->width);
    for (size_t r = 0; r < picks->rows_each; r++) {
        const float *x = rows->first + picks->rows[group * picks->rows_each + r] * rows->width;
        means[r] = larger(means[r], (x[points[0]] + x[points[1]] + x[points[2]] + x[points[3]]) / 4);
    }
}

bool edge_diag_slower_beats(const FloatRows *rows, const Picks *picks, size_t highest, double reach,
                            float *means) {
    if (!has_rows(rows, picks->rows, picks->groups * picks->rows_each))
        return false;
    for (size_t group = 0; group < picks->groups; group++, means += picks->rows_each) {
        for (size_t r = 0; r < picks->rows_each; r++)
            means[r] = -INFINITY;
        for (size_t harmonic = 2; harmonic <= highest; harmonic++) {
            const double rate = picks->positions[2 * group] / (double)harmonic;
            if (fabs(rate - picks->positions[2 * group + 1]) > reach)
                raise_to_beat(rows, picks, group, rate, means);
        }
    }
    return true;
}

bool edge_diag_deepest_lines(const FloatRows *heights, const float *levels, const Sorting *job,
                             const Rates *own, const Rates *hum, float *deepest) {
    if (!has_rows(heights, job->rows, job->row_count))
        return false;
    const size_t width = heights->width;
    for (size_t n = 0; n < LINE_KINDS * job->row_count; n++)
        deepest[n] = -INFINITY;
    for (size_t k = 0; k < job->end; k++) {
        bool stands_out = false;
        for (size_t r = 0; r < job->row_count; r++)
            stands_out |= heights->first[job->rows[r] * width + k] >= job->least_height;
        if (!stands_out)
            continue;
        const double rate = (double)k * job->step;
        const bool is_own = off_multiples(*own, rate) < job->reach, is_slow = rate < job->slowest;
        const bool is_hum = off_multiples(*hum, rate) < job->reach;
        const bool is_of[LINE_KINDS] = {is_own, is_hum, is_slow && !is_own, !(is_slow || is_own || is_hum)};
        for (size_t r = 0; r < job->row_count; r++)
            if (heights->first[job->rows[r] * width + k] >= job->least_height)
                for (size_t kind = 0, at = r; kind < LINE_KINDS; kind++, at += job->row_count)
                    deepest[at] = larger(deepest[at], is_of[kind] ? levels[r * width + k] : -INFINITY);
    }
    return true;
}

void edge_diag_highest_capped(const FloatRows *heights, const float *restrict caps, float cap_offset,
                              float *restrict highest) {
    const size_t width = heights->width;
    const float *restrict values = heights->first;
    for (size_t k = 0; k < width; k++)
        highest[k] = -INFINITY;
    for (size_t r = 0; r < heights->rows; r++, values += width, caps += width)
        for (size_t k = 0; k < width; k++)
            highest[k] = larger(smaller(values[k], caps[k] + cap_offset), highest[k]);
}

static float shoulder(const float *from) {
    float sum = from[0];
    for (size_t n = 1; n <= SHOULDER_TO - SHOULDER_FROM; n++)
        sum += from[n];
    return sum;
}

void edge_diag_prominence(const FloatRows *power, float least_ratio, float *restrict over_db) {
    const size_t width = power->width;
    const float gain = least_ratio / (SHOULDER_TO - SHOULDER_FROM + 1);
    const float *restrict x = power->first;
    for (size_t r = 0; r < power->rows; r++, x += width, over_db += width) {
        for (size_t k = 0; k < width; k++)
            over_db[k] = 0;
        for (size_t k = SHOULDER_TO; k + SHOULDER_TO < width; k++)
            over_db[k] = gain * larger(shoulder(x + k - SHOULDER_TO), shoulder(x + k + SHOULDER_FROM));
        for (size_t k = SHOULDER_TO; k + SHOULDER_TO < width; k++) {
            const float least = over_db[k];
            const bool is_line = x[k] > least && least > 0 && x[k] >= x[k - 1] && x[k] > x[k + 1];
            over_db[k] = is_line ? 10 * log10f(x[k] / least) : 0;
        }
    }
}

static Complex bin_at(const Complex *bins, size_t count, double bin) {
    return bins[bin > 0 ? bin < (double)count ? (size_t)bin : count - 1 : 0];
}

static LineShape shape_at(const Complex *bins, size_t count, double nearest) {
    double sum = 0, moment = 0, square_moment = 0, ends = 0;
    for (int offset = -SHAPE_REACH; offset <= SHAPE_REACH; offset++) {
        const double bin = nearest + offset;
        const Complex a = bin_at(bins, count, bin - 1), b = bin_at(bins, count, bin);
        const Complex c = bin_at(bins, count, bin + 1);
        const double re = (c.re - b.re) - (b.re - a.re), im = (c.im - b.im) - (b.im - a.im);
        const double power = re * re + im * im + 1e-30;
        sum += power, moment += offset * power, square_moment += offset * offset * power;
        ends += offset == -SHAPE_REACH || offset == SHAPE_REACH ? power : 0;
    }
    const double centre = moment / sum;
    return (LineShape){centre, square_moment / sum - centre * centre, ends / 2 / sum};
}

void edge_diag_line_shapes(const ComplexRows *spectra, const double *positions, size_t count,
                           LineShape *shapes) {
    for (size_t r = 0; r < spectra->rows; r++)
        for (size_t n = 0; n < count; n++)
            *shapes++ = shape_at(spectra->first + r * spectra->step, spectra->bins, rint(positions[n]));
}
