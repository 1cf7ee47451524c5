/* Runs the operators on cases from standard input, so that one test suite serves every build.
 *
 * It first prints the chosen path. For each case it prints a line with "ok" or the reason for refusal, and
 * only after "ok" reads the input and writes the output. Each array has a block of its exact size, so that
 * the sanitizer sees any overrun. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "convolution.h"
#include "read_block.h"
#include "routing.h"
#include "squash.h"

typedef struct {
    enum { SQUASH, ROUTING, CONVOLUTION } kind;
    Capsules input, output;
    int32_t weights_shape[4], scale_count, weight_count, bias_count, iterations;
    float sum_scale;
    ConvolutionOptions options;
} Case;

typedef struct {
    SquashParams squash;
    RoutingParams routing;
    ConvolutionParams convolution;
} Params;

static size_t elements(const Capsules *c) { return (size_t)c->batches * (size_t)c->count * (size_t)c->size; }

static void run(const Case *c, const Path *path, Params *params) {
    int8_t *input = read_block(elements(&c->input), 1), *output = malloc(elements(&c->output));
    size_t bytes = c->kind == SQUASH    ? squash_scratch_bytes(&params->squash)
                   : c->kind == ROUTING ? routing_scratch_bytes(&params->routing)
                                        : convolution_scratch_bytes(path, &params->convolution);
    /* Misaligned and full of NaN, as the headers allow. */
    char *block = memset(malloc(bytes + 1), 0xFF, bytes + 1), *scratch = block + 1;

    if (c->kind == ROUTING)
        routing_prepare(&params->routing, scratch);
    if (c->kind == CONVOLUTION)
        convolution_prepare(path, &params->convolution, scratch);
    /* Twice, so that anything left over from a call spoils the answer. */
    for (int call = 0; call < 2; call++) {
        if (c->kind == SQUASH)
            squash_s8(path, &params->squash, input, output, scratch);
        else if (c->kind == ROUTING)
            routing_s8(path, &params->routing, input, output, scratch);
        else
            convolution_s8(path, &params->convolution, input, output, scratch);
    }
    fwrite(output, 1, elements(&c->output), stdout);
    free(input), free(output), free(block);
}

int main(void) {
    Case c;
    Path path = chosen_path();
    puts(path.name);
    while (fflush(stdout) == 0 && fread(&c, sizeof c, 1, stdin) == 1) {
        float *scales = read_block((size_t)c.scale_count, sizeof(float));
        int8_t *levels = read_block((size_t)c.weight_count, 1);
        void *biases = read_block((size_t)c.bias_count, sizeof(int32_t));
        Weights weights = {levels, {0}, scales, c.scale_count};
        memcpy(weights.shape, c.weights_shape, sizeof c.weights_shape);
        Params params = {{c.input, c.output},
                         {c.input, c.output, weights, c.iterations, c.sum_scale},
                         {c.input, c.output, weights, biases, c.options}};
        const char *problem = c.kind == SQUASH    ? squash_check(&params.squash)
                              : c.kind == ROUTING ? routing_check(&params.routing)
                                                  : convolution_check(&params.convolution);
        puts(problem ? problem : "ok");
        fflush(stdout);
        if (!problem)
            run(&c, &path, &params);
        free(scales), free(levels), free(biases);
    }
    return 0;
}
