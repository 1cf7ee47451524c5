/* Empties a port often enough for its buffer, and no more often.
 *
 * A fast sensor takes a hundred reads a second, and fills its port's buffer in 25 ms. Python may wait ten
 * times as long for the interpreter, behind every other sensor's analysis. */
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stdint.h>
#include <termios.h>
#include <time.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))
#define TTY_BUFFER_BYTES 4095
#define HALF_FULL_BYTES (TTY_BUFFER_BYTES / 2.0)
#define SHORTEST_NAP_S 0.001

typedef struct {
    double seconds;            /* That one call takes, about. */
    double nap_s, next_read_s; /* Kept from call to call. */
    /* Python may change the next three while `edge_diag_pump` runs. */
    volatile float bytes_per_s; /* What the baud rate allows. USB boards ignore it, and may send more. */
    volatile bool distrusts_full_buffer; /* Text may have been cut behind one, and would not show it. */
    volatile bool is_stopped;
    bool is_lost;
} Drain;

static double least(double a, double b) { return a < b ? a : b; }

static double monotonic_s(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static void nap(double seconds) { nanosleep(&(struct timespec){.tv_nsec = (long)(1e9 * seconds)}, NULL); }

/* What has come, or else what comes first; -1 if the port has gone. Bytes are nearly always there, so it
 * reads before it waits. */
static ssize_t read_by(int fd, uint8_t *to, size_t room, double deadline_s) {
    ssize_t got = read(fd, to, room);
    if (got > 0 || (got < 0 && errno != EAGAIN && errno != EINTR))
        return got;
    double left_s = deadline_s - monotonic_s();
    if (poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, left_s > 0 ? (int)(1000 * left_s) + 1 : 0) <= 0)
        return 0;
    got = read(fd, to, room);
    if (got < 0 && (errno == EAGAIN || errno == EINTR)) {
        /* Another program is reading the port. A real-time thread that tried again at once would keep that
         * program off the core, and so spin for ever. */
        nap(SHORTEST_NAP_S);
        return 0;
    }
    return got ? got : -1; /* A port that has gone is always ready, and always empty. */
}

/* Aims to find the buffer half full. No nap if it was full, as more waits behind it. */
static double planned_nap_s(Drain *drain, size_t got) {
    double wanted_s = got ? drain->nap_s * least(2, HALF_FULL_BYTES / (double)got) : 0;
    wanted_s = least(wanted_s, least(HALF_FULL_BYTES / drain->bytes_per_s, drain->seconds));
    drain->nap_s = wanted_s > SHORTEST_NAP_S ? wanted_s : SHORTEST_NAP_S;
    return got < TTY_BUFFER_BYTES && wanted_s > SHORTEST_NAP_S ? wanted_s : 0;
}

EXPORTED size_t edge_diag_drain(int fd, uint8_t *to, size_t room, Drain *drain) {
    double now_s = monotonic_s(), deadline_s = now_s + drain->seconds;
    size_t size = 0;
    while (now_s < deadline_s && size + TTY_BUFFER_BYTES <= room &&
           !(size && drain->next_read_s > deadline_s)) {
        if (drain->next_read_s > now_s)
            nap(drain->next_read_s - now_s);
        ssize_t got = read_by(fd, to + size, room - size, deadline_s);
        if ((drain->is_lost = got < 0))
            break;
        if (got >= TTY_BUFFER_BYTES && drain->distrusts_full_buffer) {
            tcflush(fd, TCIFLUSH);
            to[size++] = 0; /* Ends the text, as a frame's delimiter would. */
        } else {
            size += (size_t)got;
        }
        now_s = monotonic_s();
        drain->next_read_s = now_s + planned_nap_s(drain, (size_t)got);
    }
    return size;
}

static bool write_all(int fd, const uint8_t *from, size_t size) {
    while (size) {
        ssize_t sent = write(fd, from, size);
        if (sent < 0 && errno != EINTR)
            return false;
        if (sent > 0)
            from += sent, size -= (size_t)sent;
    }
    return true;
}

/* On a busy machine an ordinary thread can wait longer for a core than its port takes to fill. The lowest
 * real-time priority ends that wait. Without the right to it, the thread stays as it was. */
static void ask_for_real_time(void) {
    struct sched_param lowest = {.sched_priority = sched_get_priority_min(SCHED_RR)};
    pthread_setschedparam(pthread_self(), SCHED_RR, &lowest);
}

/* Passes what each drain brings on to `outlet`, until the port or the outlet has gone, or it is stopped. */
EXPORTED void edge_diag_pump(int fd, uint8_t *through, size_t room, Drain *drain, int outlet) {
    ask_for_real_time();
    while (!drain->is_stopped && !drain->is_lost)
        if (!write_all(outlet, through, edge_diag_drain(fd, through, room, drain)))
            return;
}
