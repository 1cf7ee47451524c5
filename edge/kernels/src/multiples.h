/* How far a frequency lies from the harmonics of a few rates. */
#ifndef EDGE_DIAG_MULTIPLES_H
#define EDGE_DIAG_MULTIPLES_H

#include <math.h>

#include "exported.h"

/* Zero is no multiple, and with no rate all is at infinity. */
static inline double off_multiples(Rates rates, double hz) {
    double least = INFINITY;
    for (size_t r = 0; r < rates.count; r++) {
        const double nearest = rint(hz / rates.first[r]);
        const double distance = fabs(hz - (nearest > 1 ? nearest : 1) * rates.first[r]);
        least = distance < least ? distance : least;
    }
    return least;
}

#endif
