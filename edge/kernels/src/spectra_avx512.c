/* The front end in vectors of sixteen. */
#ifdef __x86_64__

#include <immintrin.h>

#define WIDTH 16
#define TARGET __attribute__((target("avx512f,avx512dq,avx512vl,fma")))
#define MAXIMUM _mm512_max_ps
#define LOOPS SPECTRA_BY_16
#include "spectra_lanes.h"

#endif
