/* How far frequencies lie from the harmonics of a few rates. */
#include "multiples.h"

void edge_diag_off_multiples(const Rates *rates, const double *hz, size_t count, double *distances) {
    for (size_t n = 0; n < count; n++)
        distances[n] = off_multiples(*rates, hz[n]);
}
