/* Picks a spectrum's harmonic families. It takes many steps on a few peaks, which NumPy is slow at. */
#include <math.h>

#include "multiples.h"

#define FINE_STEPS 10 /* From the point before a peak to the one after. */

typedef struct {
    double rate, strength;
} Candidate;

typedef struct {
    Candidate each[FAMILY_PEAKS];
    size_t count;
} Candidates;

static double sum_at(const HarmonicSum *spectrum, double position) {
    double sum;
    edge_diag_harmonic_sums(spectrum, &position, 1, &sum);
    return sum;
}

static double slip_at(const SlipSearch *search, size_t n) {
    const double stride = (search->over + search->under) / (double)(search->count - 1);
    return n + 1 < search->count ? (double)n * stride - search->under : search->over;
}

/* It is over 0, so that a spectrum with no line leaves the choice to the slip. Beyond the search it is 0. */
static double strength_at(const HarmonicSum *spectrum, const SlipSearch *search, size_t n) {
    if (n >= search->count)
        return 0;
    return 1 + sum_at(spectrum, search->rate / search->step * (1 + slip_at(search, n)));
}

double edge_diag_likeliest_rate(const HarmonicSum *spectrum, const Rates *own, const SlipSearch *search) {
    double likeliest = search->rate, most = -INFINITY, before = 0, here = strength_at(spectrum, search, 0);
    for (size_t n = 0; n < search->count; n++) {
        const double after = strength_at(spectrum, search, n + 1);
        if (here >= before && here >= after) {
            const double slip = slip_at(search, n), rate = search->rate * (1 + slip);
            const double share = off_multiples(*own, rate) > search->step ? 1 : search->in_step_share;
            const double merit = here * ((1 - search->slip_cost * fabs(slip)) * share);
            if (merit > most)
                likeliest = rate, most = merit;
        }
        before = here, here = after;
    }
    return likeliest;
}

/* The highest first. Gives their number. */
static size_t find_peaks(const float *values, const FamilySearch *search, size_t peaks[FAMILY_PEAKS + 1]) {
    size_t count = 0;
    for (size_t k = search->first; k < search->end; k++) {
        if (!(values[k] >= search->least && values[k] >= values[k - 1] && values[k] > values[k + 1]))
            continue;
        size_t place = count;
        for (; place && values[peaks[place - 1]] < values[k]; place--)
            peaks[place] = peaks[place - 1];
        peaks[place] = k, count += count < FAMILY_PEAKS;
    }
    return count;
}

/* The harmonics give a rate more finely than its own peak does. */
static Candidate tuned(const HarmonicSum *spectrum, size_t peak, double step) {
    double positions[FINE_STEPS + 1], sums[FINE_STEPS + 1];
    for (int n = 0; n <= FINE_STEPS; n++)
        positions[n] = (double)peak + (n * (2.0 / FINE_STEPS) - 1);
    edge_diag_harmonic_sums(spectrum, positions, FINE_STEPS + 1, sums);
    size_t best = 0;
    for (size_t n = 1; n <= FINE_STEPS; n++)
        best = sums[n] > sums[best] ? n : best;
    return (Candidate){step * positions[best], sums[best]};
}

/* Or the lowest rate of which that is a harmonic, and which is nearly as strong. */
static double strongest(const Kinship *kinship, const Candidates *candidates, double fundamental_share) {
    Candidate best = candidates->each[0];
    for (size_t n = 1; n < candidates->count; n++)
        best = candidates->each[n].strength > best.strength ? candidates->each[n] : best;
    double lowest = best.rate;
    for (size_t n = 0; n < candidates->count; n++) {
        const Candidate one = candidates->each[n];
        if (one.strength >= fundamental_share * best.strength)
            for (size_t harmonic = 1; harmonic <= kinship->harmonics; harmonic++)
                if (fabs(one.rate - best.rate / (double)harmonic) < kinship->step)
                    lowest = fmin(lowest, one.rate);
    }
    return lowest;
}

bool edge_diag_is_line_of(const Kinship *kinship, double family, double rate) {
    for (size_t harmonic = 1; harmonic <= kinship->harmonics; harmonic++) {
        const double beat = fabs(rate - (double)harmonic * family);
        const double slack = kinship->step * sqrt((double)harmonic);
        if (beat < slack || off_multiples(kinship->shafts, beat) < slack)
            return true;
    }
    return false;
}

static void drop_lines_of(const Kinship *kinship, double family, Candidates *candidates) {
    size_t kept = 0;
    for (size_t n = 0; n < candidates->count; n++)
        if (!edge_diag_is_line_of(kinship, family, candidates->each[n].rate))
            candidates->each[kept++] = candidates->each[n];
    candidates->count = kept;
}

size_t edge_diag_families(const HarmonicSum *spectrum, const Rates *own, const Kinship *kinship,
                          const FamilySearch *search, double *rates) {
    const double step = kinship->step, shaft = kinship->shafts.first[0];
    size_t peaks[FAMILY_PEAKS + 1], found = 0;
    Candidates free = {.count = 0}, in_step = {.count = 0};
    for (size_t n = 0, count = find_peaks(spectrum->values, search, peaks); n < count; n++) {
        Candidate one = tuned(spectrum, peaks[n], step);
        if (off_multiples(*own, one.rate) / step < search->in_step_points) {
            const double under = sum_at(spectrum, (one.rate - shaft) / step);
            one.strength -= (under + sum_at(spectrum, (one.rate + shaft) / step)) / 2;
            in_step.each[in_step.count++] = one;
        } else
            free.each[free.count++] = one;
    }
    for (; found < search->most_free && free.count; found++) {
        rates[found] = strongest(kinship, &free, search->fundamental_share);
        drop_lines_of(kinship, rates[found], &free);
    }
    if (in_step.count)
        rates[found++] = strongest(kinship, &in_step, search->fundamental_share);
    return found;
}
