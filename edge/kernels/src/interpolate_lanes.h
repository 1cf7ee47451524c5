/* Reads a signal between its samples, through a table of band-limited kernels.
 *
 * Included once for each instruction set, after summary_lanes.h. */

/* In steps of one phase. */
INLINE uint64_t step_at(const Interpolation *job, double position) {
    const double last = (double)(job->samples - INTERPOLATION_TAPS);
    position = position > 0 ? position < last ? position : last : 0; /* Also where it is no number. */
    return (uint64_t)(int64_t)(position * (double)INTERPOLATION_PHASES + 0.5);
}

/* WIDTH positions go together, so that the sums across their lanes fill one vector. */
TARGET static void interpolate(const Interpolation *job, const float *samples, const double *positions,
                               float *values) {
    for (size_t first = 0; first < job->positions; first += WIDTH) {
        const size_t count = job->positions - first < WIDTH ? job->positions - first : WIDTH;
        const float *kernels[WIDTH], *starts[WIDTH];
        for (size_t n = 0; n < WIDTH; n++) {
            const uint64_t step = step_at(job, positions[first + (n < count ? n : 0)]);
            kernels[n] = job->kernels + step % INTERPOLATION_PHASES * INTERPOLATION_TAPS;
            starts[n] = samples + step / INTERPOLATION_PHASES;
        }
        for (size_t row = 0; row < job->rows; row++) {
            Floats sums[WIDTH];
            UNROLLED_FOR (size_t n = 0; n < WIDTH; n++) {
                const float *near = starts[n] + row * job->samples;
                sums[n] = vector_at(kernels[n]) * vector_at(near);
                UNROLLED_FOR (size_t tap = WIDTH; tap < INTERPOLATION_TAPS; tap += WIDTH)
                    sums[n] += vector_at(kernels[n] + tap) * vector_at(near + tap);
            }
            const Floats done = lane_sums(sums);
            if (count == WIDTH)
                *(Floats *)(values + row * job->positions + first) = done;
            else
                memcpy(values + row * job->positions + first, &done, count * sizeof *values);
        }
    }
}
