/* The front end in vectors of eight. */
#ifdef __x86_64__

#include <immintrin.h>

#define WIDTH 8
#define TARGET __attribute__((target("avx2,fma")))
#define MAXIMUM _mm256_max_ps
#define LOOPS SPECTRA_BY_8
#include "spectra_lanes.h"

#endif
