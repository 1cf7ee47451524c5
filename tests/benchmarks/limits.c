/* Times ECCN's hot stages on the AVX2 path, each beside the time that its multiplications alone would take at
 * this processor's peak. Prints a line for each: name, milliseconds, and the limit in milliseconds. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "convolution.h"
#include "fast_fir.h"
#include "routing.h"

#define TURNS 20000
#define MULTIPLY "vpmaddwd %%ymm14, %%ymm15, %%ymm0\n"
#define ADD "vpaddd %%ymm14, %%ymm15, %%ymm1\n"
#define TWO_PLAIN MULTIPLY MULTIPLY ADD ADD /* Taken in turn, they fall short of a Zen 3's peak. */
#define PAIR "vpaddw %%ymm14, %%ymm15, %%ymm2\n vpaddw %%ymm14, %%ymm15, %%ymm3\n"

static double now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return 1e3 * (double)now.tv_sec + 1e-6 * (double)now.tv_nsec;
}

#define FASTEST_MS(work)                               \
    ({                                                 \
        double least = 1e9;                            \
        for (int round = 0; round < 60; round++) {     \
            double start = now_ms();                   \
            work;                                      \
            double taken = now_ms() - start;           \
            least = taken < least ? taken : least;     \
        }                                              \
        least;                                         \
    })

#define PEAK_MS(code)                                                                                    \
    (FASTEST_MS(for (int n = 0; n < TURNS; n++) __asm__ volatile(".rept 12\n" code ".endr" ::: "xmm0",  \
                                                                 "xmm1", "xmm2", "xmm3")) /              \
     (12 * TURNS))

static int8_t *noise(size_t count) {
    int8_t *levels = malloc(count);
    for (size_t at = 0; at < count; at++)
        levels[at] = (int8_t)(rand() % 255 - 127);
    return levels;
}

static const float SCALE = 3e-4f;

static void convolution(const Path *path, const char *name, Capsules in, Capsules out, int32_t taps) {
    size_t filters = (size_t)out.size, depth = (size_t)(taps * in.size), patches = 2 * (size_t)out.count;
    Weights weights = {noise(filters * depth), {out.size, 1, taps, in.size}, &SCALE, 1};
    ConvolutionParams params = {in, out, weights, calloc(filters, sizeof(int32_t)), {2, 0, 2, 0.1f}};
    void *scratch = malloc(convolution_scratch_bytes(path, &params));
    int8_t *input = noise((size_t)(in.count * in.size)), *output = noise(patches * filters);
    convolution_prepare(path, &params, scratch);

    Arena arena = arena_over(NULL);
    FastFir fir = fast_fir_take(&arena, (FirShape){filters, depth, 2 * (size_t)in.size, patches, 2});
    double products = (double)(fir.count * fir.taps * fir.width * filters * (patches / fir.block));
    printf("%s\t%f\t%f\n", name, FASTEST_MS(convolution_s8(path, &params, input, output, scratch)),
           products * (fir.is_paired ? PEAK_MS(PAIR MULTIPLY ADD) : PEAK_MS(TWO_PLAIN)) / 32);
}

static void routing(const Path *path, const char *name, Capsules in, Capsules out) {
    int8_t *levels = noise((size_t)(out.count * out.size * in.size));
    Weights weights = {levels, {1, out.count, out.size, in.size}, &SCALE, 1};
    RoutingParams params = {in, out, weights, 3, 0.1f};
    void *scratch = malloc(routing_scratch_bytes(&params));
    int8_t *input = noise((size_t)(in.count * in.size)), *output = noise((size_t)(out.count * out.size));
    routing_prepare(&params, scratch);
    /* Each iteration but the first projects every capsule on every output, and adds it to each. */
    double products = 2.0 * (params.iterations - 1) * in.count * in.size * out.count;
    printf("%s\t%f\t%f\n", name, FASTEST_MS(routing_s8(path, &params, input, output, scratch)),
           products * PEAK_MS(TWO_PLAIN) / 32);
}

int main(void) {
    Path path = plain_path();
    use_avx2(&path);
    Capsules window = {1, 32768, 1, 1, 0}, maps = {1, 8155, 32, 1, 0}, capsules = {1, 2039, 128, 0.002f, 0};
    convolution(&path, "first convolution", window, maps, 150);
    convolution(&path, "second convolution", maps, capsules, 8);
    routing(&path, "routing", capsules, (Capsules){1, 12, 8, 1 / 127.0f, 0});
    return 0;
}
