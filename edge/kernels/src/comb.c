/* Reads two spectra at the harmonics of many rates, between their points. */
#include <math.h>

#include "multiples.h"

static float height_at(const float *nearest, float offset, float floor) {
    const float slope = (nearest[1] - nearest[-1]) / 2, bend = (nearest[1] + nearest[-1]) / 2 - nearest[0];
    const float height = nearest[0] - floor + offset * (slope + offset * bend);
    return height > 0 ? height : 0;
}

static float heights_at(const Comb *comb, double position, float first, float second) {
    const double last = (double)(comb->points - 2);
    position = position > 1 ? position < last ? position : last : 1; /* Also where it is no number. */
    const long point = lrint(position);
    const float offset = (float)(position - (double)point), *nearest = comb->heights + point;
    return first * height_at(nearest, offset, comb->floor) +
           second * height_at(nearest + comb->points, offset, comb->floor);
}

void edge_diag_comb(const Comb *comb, const double *rates, size_t count, float first, float second,
                    double *heights) {
    const double per_step = 1 / comb->step;
    for (size_t r = 0; r < count; r++)
        for (size_t harmonic = 1; harmonic <= comb->harmonics; harmonic++)
            *heights++ = heights_at(comb, rates[r] * ((double)harmonic * per_step), first, second);
}

typedef struct {
    double shift, clearance;
} Top;

static Top top_near(const Comb *comb, size_t spectrum, double rate, size_t harmonic, float clear) {
    const float *heights = comb->heights + spectrum * comb->points;
    const double bin = 2 * comb->step, last = (double)((comb->points + 1) / 2 - 3);
    const double position = rate * (double)harmonic / bin;
    const size_t nearest = (size_t)lrint(position > 2 ? position < last ? position : last : 2);
    size_t top = nearest - 1;
    for (size_t other = nearest; other <= nearest + 1; other++)
        top = heights[2 * other] > heights[2 * top] ? other : top;
    const float before = heights[2 * top - 2], here = heights[2 * top], after = heights[2 * top + 2];
    const float bend = 2 * here - before - after, offset = (after - before) / (2 * (bend > 1 ? bend : 1));
    return (Top){bin * ((double)top + offset - position) / (double)harmonic,
                 here >= before && here >= after && here > clear ? here - clear : 0};
}

void edge_diag_tops(const Comb *comb, const double *rates, size_t count, float clear, double *shifts,
                    double *clearances) {
    for (size_t spectrum = 0; spectrum < 2; spectrum++)
        for (size_t r = 0; r < count; r++)
            for (size_t harmonic = 1; harmonic <= comb->harmonics; harmonic++) {
                const Top top = top_near(comb, spectrum, rates[r], harmonic, clear);
                *shifts++ = top.shift, *clearances++ = top.clearance;
            }
}

typedef struct {
    size_t harmonic;
    double shift, slack, votes, weight;
} Voter;

/* Of those that agree with `one`: their mean shift and their votes, which are 0 unless they are credible. */
static Voter group_of(const Voter *voters, size_t count, Voter one) {
    Voter group = {0};
    unsigned harmonics = 0; /* A bit for each, from the first. */
    for (const Voter *other = voters; other < voters + count; other++)
        if (fabs(one.shift - other->shift) <= one.slack + other->slack) {
            group.shift += other->shift * other->weight, group.weight += other->weight;
            group.votes += other->votes, harmonics |= 1u << (other->harmonic - 1);
        }
    /* A race and its multiples agree too, but never on the first two orders, or on three of them. */
    const bool is_credible = (harmonics & 3) || __builtin_popcount(harmonics) >= 3;
    return (Voter){.shift = group.shift / group.weight, .votes = is_credible ? group.votes : 0};
}

double edge_diag_agreed_rate(const Comb *comb, const Voting *voting, const Rates *hum, double rate) {
    double shifts[2 * MOST_VOTING_HARMONICS], clearances[2 * MOST_VOTING_HARMONICS];
    edge_diag_tops(comb, &rate, 1, voting->clear, shifts, clearances);
    Voter voters[2 * MOST_VOTING_HARMONICS], best = {0};
    size_t count = 0;
    for (size_t n = 0; n < 2 * comb->harmonics; n++) {
        const size_t harmonic = 1 + n % comb->harmonics;
        const double line = (rate + shifts[n]) * (double)harmonic;
        const double share = off_multiples(*hum, line) < voting->hum_drift * line ? voting->hum_share : 1;
        const double clear = clearances[n], capped = fmin(clear, voting->most_clear);
        if (clear > 0)
            voters[count++] = (Voter){harmonic, shifts[n], voting->slack / (double)harmonic,
                                      capped * capped * share, clear * clear * (double)harmonic};
    }
    for (size_t n = 0; n < count; n++) {
        const Voter group = group_of(voters, count, voters[n]);
        best = group.votes > best.votes ? group : best;
    }
    return rate + best.shift;
}

static double support_of(const Comb *comb, const CombSearch *search, double rate) {
    const double per_step = 1 / comb->step;
    double support = 0;
    for (size_t harmonic = 1; harmonic <= comb->harmonics; harmonic++)
        support += search->weights[harmonic - 1] *
                   heights_at(comb, rate * ((double)harmonic * per_step), search->first, search->second);
    return support;
}

/* A line's top is too flat to find by height. */
static double sharpened(const Comb *comb, const CombSearch *search, double rate) {
    double sum = 1e-9, moment = 0;
    for (size_t spectrum = 0; spectrum < 2; spectrum++)
        for (size_t harmonic = 1; harmonic <= comb->harmonics; harmonic++) {
            const Top top = top_near(comb, spectrum, rate, harmonic, search->clear);
            const double weight = top.clearance * top.clearance * search->top_weights[harmonic - 1];
            sum += weight, moment += weight * top.shift;
        }
    return rate + moment / sum;
}

size_t edge_diag_comb_peaks(const Comb *comb, const CombSearch *search, double *rates) {
    size_t found = 0;
    double before = 0, here = support_of(comb, search, search->lowest);
    for (size_t n = 0; n < search->count; n++) {
        const double next = search->lowest + (double)(n + 1) * search->step;
        const double after = n + 1 < search->count ? support_of(comb, search, next) : 0;
        if (here > before && here > search->least && here >= after)
            rates[found++] = sharpened(comb, search, search->lowest + (double)n * search->step);
        before = here, here = after;
    }
    return found;
}
