/* The front end in vectors of four, which every x86-64 and 64-bit ARM processor has, and the choice of wider.
 */
#define WIDTH 4
#define TARGET
#define LOOPS SPECTRA_BY_4
#include "spectra_lanes.h"

/* The widest that this processor has, and whose width divides `points`. */
static const SpectraLoops *loops_for(size_t points) {
#ifdef __x86_64__
    const char *path = chosen_path().name;
    if (points % 16 == 0 && strcmp(path, "avx512-vnni") == 0)
        return &SPECTRA_BY_16;
    if (points % 8 == 0 && strcmp(path, "plain") != 0)
        return &SPECTRA_BY_8;
#endif
    (void)points;
    return &SPECTRA_BY_4;
}

static void *aligned(void *block) { return (char *)block + (-(uintptr_t)block & 63); }

size_t edge_diag_plan_bytes(size_t points) {
    const size_t fans = (WIDEST + RUN + 1) * WIDEST + points / RUN, rows = points / loops_for(points)->width;
    return sizeof(Plan) + 64 + fans * sizeof(Complex) + rows * (sizeof(Complex) + sizeof(uint32_t));
}

void edge_diag_plan(size_t points, Plan *plan) {
    *plan = (Plan){loops_for(points), points, aligned(plan + 1)};
    plan->loops->plan(plan);
}

size_t edge_diag_scratch_bytes(size_t points) {
    return 64 + (2 * points + WIDEST * WIDEST) * sizeof(Complex);
}

void edge_diag_demodulate(const Plan *plan, const ComplexRows *bands, const ComplexRows *lines,
                          void *scratch) {
    plan->loops->demodulate(plan, *bands, *lines, aligned(scratch));
}

void edge_diag_transform(const Plan *plan, const float *samples, const float *twiddles,
                         const ComplexRows *lines, void *scratch) {
    plan->loops->transform(plan, samples, twiddles, *lines, aligned(scratch));
}

void edge_diag_whiten(const Whitening *job, const ComplexRows *spectra, Complex *whitened, float *scratch) {
    loops_for(WIDEST)->whiten(job, *spectra, whitened, scratch);
}

void edge_diag_hann_power(const ComplexRows *spectra, const float *gains, float *power) {
    loops_for(WIDEST)->hann_power(*spectra, gains, power);
}

void edge_diag_band_levels(const Banding *job, const float *power, float *levels, float *scratch) {
    loops_for(WIDEST)->band_levels(job, power, levels, scratch);
}

void edge_diag_line_power(const ComplexRows *spectra, bool in_db, float *power) {
    loops_for(WIDEST)->line_power(*spectra, in_db, power);
}

void edge_diag_join_blocks(const Blocks *blocks, float *joined) {
    loops_for(WIDEST)->join_blocks(*blocks, joined);
}

void edge_diag_over_floors(const Blocks *floors, const float *levels, float *heights) {
    loops_for(WIDEST)->over_floors(*floors, levels, heights);
}

void edge_diag_summarise(const float *samples, size_t rows, size_t count, float *centred,
                         Summary *summaries) {
    loops_for(WIDEST)->summarise(samples, rows, count, centred, summaries);
}

void edge_diag_transform_back(const Plan *plan, const ComplexRows *lines, const float *twiddles,
                              float *samples, void *scratch) {
    plan->loops->transform_back(plan, *lines, twiddles, samples, aligned(scratch));
}

void edge_diag_interpolate(const Interpolation *job, const float *samples, const double *positions,
                           float *values) {
    loops_for(WIDEST)->interpolate(job, samples, positions, values);
}

void edge_diag_ranked(const FloatRows *rows, const size_t *ranks, size_t count, float *found) {
    loops_for(WIDEST)->ranked(*rows, ranks, count, found);
}

void edge_diag_lowest_means(const FloatRows *rows, size_t count, float *means) {
    loops_for(WIDEST)->lowest_means(*rows, count, means);
}

void edge_diag_faded_ends(const FloatRows *rows, size_t count, const FloatRows *fade, float *faded,
                          float *peaks) {
    for (size_t r = 0; r < rows->rows; r++, faded += count) {
        loops_for(WIDEST)->scale_to_peak(rows->first + (r + 1) * rows->width - count, count, faded,
                                         peaks + r);
        for (size_t n = 0; n < fade->width; n++)
            faded[n] *= fade->first[n], faded[count - 1 - n] *= fade->first[n];
    }
}
