/* Reads the numbers of rows, samples and positions, then the kernels, samples and positions. Writes the values. */
#include <stdio.h>
#include <stdlib.h>

#include "exported.h"
#include "read_block.h"

int main(void) {
    uint32_t *sizes = read_block(3, sizeof *sizes);
    float *kernels = read_block(INTERPOLATION_PHASES * INTERPOLATION_TAPS, sizeof *kernels);
    float *samples = read_block(sizes[0] * sizes[1], sizeof *samples);
    double *positions = read_block(sizes[2], sizeof *positions);
    float *values = malloc(sizes[0] * sizes[2] * sizeof *values);
    edge_diag_interpolate(&(Interpolation){sizes[0], sizes[1], sizes[2], kernels}, samples, positions, values);
    fwrite(values, sizeof *values, sizes[0] * sizes[2], stdout);
    free(sizes), free(kernels), free(samples), free(positions), free(values);
    return 0;
}
