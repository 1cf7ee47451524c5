/* The loops of the signal's front end. spectra_lanes.h defines them once for each width of vector. */
#ifndef EDGE_DIAG_SPECTRA_H
#define EDGE_DIAG_SPECTRA_H

#include "exported.h"

#define RUN                                                                                                  \
    32 /* Lanes' twiddle factors are stored for one run of so many rows, and for the start of each.          \
        */
#define WIDEST 16

typedef struct {
    size_t width;
    void (*plan)(Plan *plan);
    void (*demodulate)(const Plan *plan, ComplexRows bands, ComplexRows lines, void *scratch);
    void (*transform)(const Plan *plan, const float *samples, const float *twiddles, ComplexRows lines,
                      void *scratch);
    void (*whiten)(const Whitening *job, ComplexRows spectra, Complex *whitened, float *scratch);
    void (*hann_power)(ComplexRows spectra, const float *gains, float *power);
    void (*line_power)(ComplexRows spectra, bool in_db, float *power);
    void (*join_blocks)(Blocks blocks, float *joined);
    void (*over_floors)(Blocks floors, const float *levels, float *heights);
    void (*summarise)(const float *samples, size_t rows, size_t count, float *centred, Summary *summaries);
    void (*transform_back)(const Plan *plan, ComplexRows lines, const float *twiddles, float *samples,
                           void *scratch);
    void (*interpolate)(const Interpolation *job, const float *samples, const double *positions,
                        float *values);
    void (*ranked)(FloatRows rows, const size_t *ranks, size_t count, float *found);
    void (*lowest_means)(FloatRows rows, size_t count, float *means);
    void (*scale_to_peak)(const float *samples, size_t count, float *scaled, float *peak);
    void (*band_levels)(const Banding *job, const float *power, float *levels, float *scratch);
} SpectraLoops;

struct Plan {
    const SpectraLoops *loops;
    size_t points;
    void *tables;
};

extern const SpectraLoops SPECTRA_BY_4, SPECTRA_BY_8, SPECTRA_BY_16;

#endif
