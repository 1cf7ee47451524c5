/* All that the library offers to Python. */
#ifndef EDGE_DIAG_EXPORTED_H
#define EDGE_DIAG_EXPORTED_H

#include "tflite_abi.h"

#define EXPORTED __attribute__((visibility("default")))

/* The runtime's `load_delegate` calls these two. There are no options. */
EXPORTED TfLiteDelegate *tflite_plugin_create_delegate(char **keys, char **values, size_t count,
                                                       void (*report)(const char *));
EXPORTED void tflite_plugin_destroy_delegate(TfLiteDelegate *delegate);

/* The name of the path that a model loaded now would use. */
EXPORTED const char *edge_diag_kernel_path(void);

/* levels = saturate(round(values / scale) + zero_point). False if a value is not a number. */
EXPORTED bool edge_diag_quantise(const float *values, size_t count, float scale, int32_t zero_point,
                                 int8_t *levels);

typedef struct {
    float re, im;
} Complex;

/* Rows that lie `step` bins apart. An output that is a bare pointer has its rows back to back. */
typedef struct {
    Complex *first;
    size_t rows, bins, step;
} ComplexRows;

/* Rows that lie back to back. `width` is not 0. */
typedef struct {
    const float *first;
    size_t rows, width;
} FloatRows;

/* For transforms of so many `points`: 4 times a product of twos, threes and fives. It must not be moved. */
typedef struct Plan Plan;
EXPORTED size_t edge_diag_plan_bytes(size_t points);
EXPORTED void edge_diag_plan(size_t points, Plan *plan);
EXPORTED size_t edge_diag_scratch_bytes(size_t points);

/* The first lines of the spectrum of |x|, where x[n] = the sum over k of band[k] e^(2 pi i k n / points) /
 * points. Neither a band nor its lines have more than `points` bins. */
EXPORTED void edge_diag_demodulate(const Plan *plan, const ComplexRows *bands, const ComplexRows *lines,
                                   void *scratch);

/* The `points` + 1 lines of each row of 2 `points` samples, divided by the number of samples.
 * `twiddles` has cos(pi k / points) for each line k, and then the sines. */
EXPORTED void edge_diag_transform(const Plan *plan, const float *samples, const float *twiddles,
                                  const ComplexRows *lines, void *scratch);

/* The samples that have these lines, of which there are at most `points` + 1. The others are 0. */
EXPORTED void edge_diag_transform_back(const Plan *plan, const ComplexRows *lines, const float *twiddles,
                                       float *samples, void *scratch);

typedef struct {
    size_t block_bins;   /* A row is a whole number of blocks, and at least one */
    float deepest_floor; /* As a share of the row's highest */
    float tone_limit;    /* The most that a whitened bin's size may be */
} Whitening;

/* Divides each bin by the geometric mean of the sizes around it. `scratch` holds three floats for each bin.
 */
EXPORTED void edge_diag_whiten(const Whitening *job, const ComplexRows *spectra, Complex *whitened,
                               float *scratch);

/* A row's gain times the squared size of each bin's second difference. A row has at least two bins. */
EXPORTED void edge_diag_hann_power(const ComplexRows *spectra, const float *gains, float *power);

typedef struct {
    size_t bands;
    const size_t *edges; /* One more, and the last is the highest. An empty band has the bin at its edge */
    float floor_share;   /* Of the mean up to the last edge, which is added to every bin */
} Banding;

/* For each band of one spectrum, the mean of the natural logarithm of its power. Then, for each, the
 * logarithm of the mean. `power` and `scratch` reach to the last edge, inclusive. */
EXPORTED void edge_diag_band_levels(const Banding *job, const float *power, float *levels, float *scratch);

/* Two points for all but the last two bins, of at least three: the power on the bin, and between it and the
 * next. */
EXPORTED void edge_diag_line_power(const ComplexRows *spectra, bool in_db, float *power);

/* For each row, one value for each of `count` blocks of `width` points. Neither is 0. */
typedef struct {
    const float *values;
    size_t rows, count, width;
} Blocks;

/* Straight lines through the middles of the blocks. */
EXPORTED void edge_diag_join_blocks(const Blocks *blocks, float *joined);

/* How far each level stands over the joined floors, or 0. */
EXPORTED void edge_diag_over_floors(const Blocks *floors, const float *levels, float *heights);

typedef struct {
    double lowest, highest, mean; /* The mean is no number if a sample is none */
    double rms, peak, kurtosis;   /* Without the mean. All 0 if the samples are equal */
    double largest_step;          /* From one sample to the next */
    double at_lowest, at_highest; /* How many lie within a thousandth of the span of each */
} Summary;

/* Of each row of `count` samples, which is not 0. `centred` gets the rows without their means. */
EXPORTED void edge_diag_summarise(const float *samples, size_t rows, size_t count, float *centred,
                                  Summary *summaries);

/* The last `count` samples of each row over their peak, and times the one row of `fade` from both ends. */
EXPORTED void edge_diag_faded_ends(const FloatRows *rows, size_t count, const FloatRows *fade, float *faded,
                                   float *peaks);

/* Equal samples in a row are one reading. Its level is the median of the three readings to each side. */
typedef struct {
    uint32_t first, length;
    float size;        /* How far it lies from its level */
    float swing;       /* How far the furthest of those six does */
    float inner_swing; /* Likewise, without their highest and their lowest */
} Spike;

/* The readings that lie over `least_jump` from both that are next to them. Gives their number, which is at
 * most `count`. */
EXPORTED size_t edge_diag_spikes(const float *samples, size_t count, float least_jump, Spike *spikes);

/* By rank and row: the value that a sort would put at that rank, which is under the width. */
EXPORTED void edge_diag_ranked(const FloatRows *rows, const size_t *ranks, size_t count, float *found);

/* Of the lowest `count` values of each row, which is from 1 to the width. */
EXPORTED void edge_diag_lowest_means(const FloatRows *rows, size_t count, float *means);

enum { BURST_PARTS = 16, BURST_QUANTILES = 6 };

typedef struct {
    size_t first, part_width;          /* Of the parts that count. Each has 3 points or more */
    float unsteady;                    /* A burst lifts the troughs by up to so much */
    double quantiles[BURST_QUANTILES]; /* A deviation reaches from the first to the second, which is 0 */
} Levelling;

/* Those parts of each wave over the background of its troughs, in deviations. The other quantiles
 * are its peaks. */
EXPORTED void edge_diag_level_bursts(const Levelling *job, const FloatRows *waves, float *deviations,
                                     float *peaks);

typedef struct {
    float low, high;    /* A crest is what lies over the one, up to the other */
    float least_impact; /* As a crest */
    size_t padded;      /* At least the rows' width, which is a whole number of BURST_PARTS */
} Cresting;

typedef struct {
    float onsets;
    float struck_share; /* Of the parts */
} Impacts;

/* By row: the crests less their mean, padded with zeros, and the impacts among them. */
EXPORTED void edge_diag_crests(const Cresting *job, const FloatRows *deviations, float *crests,
                               Impacts *impacts);

/* Groups of rows, each of which is read at its own positions. */
typedef struct {
    size_t groups, rows_each, positions_each;
    const size_t *rows;
    const double *positions;
    double step; /* Of the positions, from one point to the next */
} Picks;

/* By group, row and position: the highest of the nearest point and those `reach` to each side of it. A
 * position under zero is mirrored, and one beyond the row reads its last point. False if a row is not among
 * `rows`. */
EXPORTED bool edge_diag_read_lines(const FloatRows *rows, const Picks *picks, size_t reach, float *found);

/* By group, row and pair of positions: the highest from the first's nearest point up to the second's. False
 * likewise. */
EXPORTED bool edge_diag_stretch_maxima(const FloatRows *rows, const Picks *picks, float *maxima);

/* A group's two positions are a line and a rate to leave out. A slower rate has the line as a harmonic, from
 * the second to the `highest`, and lies over `reach` from the one left out. By group and row: the best mean
 * of four points, at such a rate, one rate under the line, and one and two over it. False likewise. */
EXPORTED bool edge_diag_slower_beats(const FloatRows *rows, const Picks *picks, size_t highest, double reach,
                                     float *means);

/* By row: the mean between each two of `count` rising edges. Value n spans from n - 1 to n. Edges are held
 * back from the end, a point apart, so a row has at least `count` + 2 values. */
EXPORTED void edge_diag_stretch_means(const FloatRows *rows, const double *edges, size_t count, float *means);

/* For each point, the highest among the rows, where none counts for more than its cap plus `cap_offset`. */
EXPORTED void edge_diag_highest_capped(const FloatRows *heights, const float *caps, float cap_offset,
                                       float *highest);

enum { SHOULDER_FROM = 5, SHOULDER_TO = 8 }; /* In points, beyond a Hann window's main lobe */

/* At each top: by how much it exceeds `least_ratio` times the mean of its higher shoulder. Elsewhere 0. */
EXPORTED void edge_diag_prominence(const FloatRows *power, float least_ratio, float *over_db);

enum { SHAPE_REACH = 3 };

/* Of the power under a Hann window, within SHAPE_REACH bins of the nearest. */
typedef struct {
    double centre, variance; /* In bins, from that nearest one */
    double end_share;        /* The mean of the two outermost bins, over the sum of all */
} LineShape;

/* By row and position, which counts bins. A row has at least one. */
EXPORTED void edge_diag_line_shapes(const ComplexRows *spectra, const double *positions, size_t count,
                                    LineShape *shapes);

typedef struct {
    const double *first;
    size_t count;
} Rates;

/* From each frequency to the nearest multiple of any of the rates. Zero is no multiple. */
EXPORTED void edge_diag_off_multiples(const Rates *rates, const double *hz, size_t count, double *distances);

typedef struct {
    size_t row_count;
    const size_t *rows; /* That are read */
    size_t end;         /* Of the points that are read. It is at most the width */
    double step, reach; /* Point n lies at n steps. A line is a rate's if it is within reach of a multiple */
    double slowest;     /* A line under it is slow */
    float least_height;
} Sorting;

/* A line is slow only if it is not own, and other only if it is none of the three. */
enum { OWN_LINE, HUM_LINE, SLOW_LINE, OTHER_LINE, LINE_KINDS };

/* By kind and row: the highest level among the points of that height, or minus infinity. `levels` has just
 * the rows that are read. False if one is not among `heights`. */
EXPORTED bool edge_diag_deepest_lines(const FloatRows *heights, const float *levels, const Sorting *job,
                                      const Rates *own, const Rates *hum, float *deepest);

enum { TONE_BINS = 5, TONE_SURROUNDINGS = 29, TONE_FLOOR_RANK = 9 };

typedef struct {
    size_t rows, bins, tones;
    double usable_bins; /* All is 0 for a tone from here up */
} Tones;

/* Three tables by row and tone, around the bin nearest to each position: the power of TONE_BINS; the bin at
 * TONE_FLOOR_RANK among TONE_SURROUNDINGS; and how far from that nearest bin the power is centred. */
EXPORTED void edge_diag_tones(const Tones *job, const float *power, const double *positions, double *tables);

typedef struct {
    size_t points, harmonics; /* At least two points */
    const float *values;
    const double *weights; /* One for each harmonic */
} HarmonicSum;

/* For each position, the weighted sum of the values at its multiples, read along straight lines. */
EXPORTED void edge_diag_harmonic_sums(const HarmonicSum *job, const double *positions, size_t count,
                                      double *sums);

typedef struct {
    double step, rate;    /* Point n of the spectrum lies at n steps */
    double under, over;   /* The shares of the rate by which a family may slip */
    double slip_cost;     /* A strength loses so many times its slip, as a share */
    double in_step_share; /* What is left of it within a step of a multiple of an own rate */
    size_t count;         /* Of the rates that are tried. At least two */
} SlipSearch;

/* The best of the rates whose harmonic sums top those of their neighbours. */
EXPORTED double edge_diag_likeliest_rate(const HarmonicSum *spectrum, const Rates *own,
                                         const SlipSearch *search);

/* Which lines belong to a family. Point n of a spectrum lies at n steps. */
typedef struct {
    double step;
    size_t harmonics;
    Rates shafts; /* At least one. Their multiples part a harmonic from its sidebands */
} Kinship;

/* Whether the rate is a harmonic of the family or a sideband of one, within a step times the root of the
 * harmonic's number. */
EXPORTED bool edge_diag_is_line_of(const Kinship *kinship, double family, double rate);

enum { FAMILY_PEAKS = 40 }; /* Only so many of the highest are candidates */

typedef struct {
    size_t first, end;        /* Where a peak may lie, which is at neither end of the spectrum */
    float least;              /* Of a peak */
    double in_step_points;    /* A rate that is nearer to a multiple of an own rate keeps step with it */
    double fundamental_share; /* Of a harmonic's strength, with which its fundamental takes its place */
    size_t most_free;
} FamilySearch;

/* The rates of the strongest families that keep step with nothing, of which none is a line of an earlier one.
 * Then that of the strongest that does, by what it has over the rates a first shaft's to each side of it. A
 * strength is a harmonic sum. Gives their number, which is at most `most_free` + 1. */
EXPORTED size_t edge_diag_families(const HarmonicSum *spectrum, const Rates *own, const Kinship *kinship,
                                   const FamilySearch *search, double *rates);

/* Two spectra of 9 points or more, one after the other. Point n lies at n steps. */
typedef struct {
    size_t points, harmonics;
    double step;
    float floor;
    const float *heights;
} Comb;

/* By rate and harmonic: `first` and `second` times what each spectrum has over the floor there. Between
 * points, a parabola through the nearest three serves. */
EXPORTED void edge_diag_comb(const Comb *comb, const double *rates, size_t count, float first, float second,
                             double *heights);

/* By spectrum, rate and harmonic, of the line nearest to it among a spectrum's even points: by how much its
 * top moves the rate, and how far it stands over `clear`. */
EXPORTED void edge_diag_tops(const Comb *comb, const double *rates, size_t count, float clear, double *shifts,
                             double *clearances);

typedef struct {
    double lowest, step; /* Of the rates that are tried */
    size_t count;
    float first, second;       /* The weights of the two spectra */
    float clear;               /* As for edge_diag_tops */
    double least;              /* The support that a peak must exceed */
    const double *weights;     /* Of each harmonic's height in the support */
    const double *top_weights; /* Of each harmonic's top in the rate, times the square of its clearance */
} CombSearch;

/* The rates that are better supported than their neighbours, each moved to where the tops of its lines put
 * it. Gives their number. `rates` has room for `count`. */
EXPORTED size_t edge_diag_comb_peaks(const Comb *comb, const CombSearch *search, double *rates);

enum { MOST_VOTING_HARMONICS = 16 };

typedef struct {
    float clear;       /* As for edge_diag_tops. Only a top that stands over it votes */
    double slack;      /* By which a top may lie off its line */
    double most_clear; /* A top's votes are the square of its clearance, up to that of this */
    double hum_drift;  /* A top is hum if it lies within this share of a multiple of a hum's rate */
    double hum_share;  /* Of its votes, which it then keeps */
} Voting;

/* The rate as the group of agreeing tops with the most votes puts it, or `rate` if no group is credible. The
 * comb has at most MOST_VOTING_HARMONICS. */
EXPORTED double edge_diag_agreed_rate(const Comb *comb, const Voting *voting, const Rates *hum, double rate);

enum { INTERPOLATION_TAPS = 32, INTERPOLATION_PHASES = 512 };

typedef struct {
    size_t rows, samples, positions; /* A row has at least INTERPOLATION_TAPS samples */
    const float *kernels;            /* By phase and tap */
} Interpolation;

/* By row and position: the kernel of the position's fraction, times the samples from its whole part on. */
EXPORTED void edge_diag_interpolate(const Interpolation *job, const float *samples, const double *positions,
                                    float *values);

/* For each of at least one frame, the place on the path with the highest sum of scores, less `cost` for each
 * place that it moves. `scores` is by frame and place, and is overwritten. */
EXPORTED void edge_diag_viterbi(float *scores, size_t frames, size_t places, float cost, size_t *path);

/* For each of its points: the linear point below, and the weights of that and the next. */
typedef struct {
    size_t points;
    const size_t *below;
    const float *lower, *upper;
} LogAxis;

typedef struct {
    size_t signals, frames, points;
    size_t stationary_frames; /* Each point loses the highest of its so many lowest frames. It may be 0 */
    size_t reach;             /* Of the running mean that a frame loses. It is under `points` */
    float noise_db;           /* Over a frame's median. What is under it counts for nothing */
    LogAxis axis;
} SpectrogramJob;

/* By frame and point of the axis: the norm over the signals of what stands out. `levels_db` is by signal,
 * frame and point, and is overwritten. */
EXPORTED size_t edge_diag_spectrogram_bytes(const SpectrogramJob *job);
EXPORTED void edge_diag_spectrogram(const SpectrogramJob *job, float *levels_db, float *heights,
                                    void *scratch);

typedef struct {
    size_t frames, points, lags;
    size_t size; /* Of the plan's real transforms: at least `points` + `lags` */
    const Plan *plan;
    const float *twiddles;
    float jump_cost; /* Of a move by one point, in the best scores of a typical frame */
    bool is_aligned; /* If not, the frame with the most energy is the first template */
} RidgeJob;

/* By frame: its shift in points, within `lags`, and its correlation with the others' template, up to 1. */
EXPORTED size_t edge_diag_ridge_bytes(const RidgeJob *job);
EXPORTED void edge_diag_ridge(const RidgeJob *job, const float *heights, double *shifts, double *matches,
                              void *scratch);

enum { SPLINE_BANDS = 4 };

typedef struct {
    size_t count;
    const double *times, *values, *weights;
} Observations;

typedef struct {
    size_t knots;          /* At least two, at even times */
    double first, last;    /* The times of the outermost. Observations beyond them do not count */
    double most_beyond;    /* How far a knot's value may lie outside those that were observed */
    const double *penalty; /* A quadratic form: for each knot, SPLINE_BANDS elements from the diagonal on */
} Spline;

/* The values at the knots, joined by straight lines, with the least weighted squared error and penalty. With
 * no observation they are 0. `scratch` is as large as the penalty. */
EXPORTED void edge_diag_spline(const Spline *spline, const Observations *seen, double *values,
                               double *scratch);

/* At least one point, at rising times. It runs straight between them, and level beyond them. */
typedef struct {
    size_t count;
    const double *times, *values;
} Polyline;

/* From `start` up to each of `count` times, which is not 0, by the midpoint rule. */
EXPORTED void edge_diag_integral(const Polyline *curve, double start, double step, size_t count,
                                 double *integral);

/* The curve at the times n / rate. */
EXPORTED void edge_diag_evenly_along(const Polyline *curve, double rate, size_t count, double *found);

/* Discards what C code prints through `stderr` until called with false. Calls must not overlap. */
EXPORTED void edge_diag_mute_stderr(bool mute);

#endif
