/* How far frequencies lie from the harmonics of a few rates. */
#include <math.h>

#include "exported.h"

void edge_diag_off_multiples(const double *rates, size_t rate_count, const double *hz, size_t count,
                             double *distances) {
    for (size_t n = 0; n < count; n++) {
        double least = INFINITY;
        for (size_t r = 0; r < rate_count; r++) {
            const double nearest = rint(hz[n] / rates[r]);
            const double distance = fabs(hz[n] - (nearest > 1 ? nearest : 1) * rates[r]);
            least = distance < least ? distance : least;
        }
        distances[n] = least;
    }
}
