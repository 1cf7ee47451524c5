/* Reads points, harmonics and a count, then the spectra and the rates, and writes the heights. */
#include <stdio.h>
#include <stdlib.h>

#include "exported.h"
#include "read_block.h"

int main(void) {
    uint32_t *sizes = read_block(3, sizeof *sizes);
    float *spectra = read_block(2 * sizes[0], sizeof *spectra);
    double *rates = read_block(sizes[2], sizeof *rates),
           *heights = malloc(sizes[1] * sizes[2] * sizeof *heights);
    edge_diag_comb(&(Comb){sizes[0], sizes[1], 0.5, 0, spectra}, rates, sizes[2], 1, 0.25f, heights);
    fwrite(heights, sizeof *heights, sizes[1] * sizes[2], stdout);
    free(sizes), free(spectra), free(rates), free(heights);
    return 0;
}
