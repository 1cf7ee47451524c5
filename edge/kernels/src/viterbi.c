/* The best path through a table of scores, where a move costs in proportion to its length. */
#include "exported.h"

void edge_diag_viterbi(float *scores, size_t frames, size_t places, float cost, size_t *path) {
    /* A row becomes the best total with which each place can be left, after any move from this frame. */
    for (size_t frame = 0; frame < frames; frame++) {
        float *row = scores + frame * places;
        for (size_t place = 0; frame && place < places; place++) row[place] += (row - places)[place];
        if (frame + 1 == frames)
            break;
        /* Each sweep waits on its own last step, so the two go together. */
        float up = row[0], down = row[places - 1];
        for (size_t rising = 1, falling = places - 1; rising < places; rising++) {
            falling--;
            row[rising] = up = up - cost > row[rising] ? up - cost : row[rising];
            row[falling] = down = down - cost > row[falling] ? down - cost : row[falling];
        }
    }
    size_t at = 0;
    const float *last = scores + (frames - 1) * places;
    for (size_t place = 1; place < places; place++) at = last[place] > last[at] ? place : at;
    path[frames - 1] = at;
    /* A total that came by a move is exactly its neighbour's, less the cost. */
    for (size_t frame = frames - 1; frame-- > 0;) {
        const float *row = scores + frame * places;
        while (at + 1 < places && row[at + 1] > row[at] && row[at + 1] - cost == row[at]) at++;
        while (at > 0 && row[at - 1] > row[at] && row[at - 1] - cost == row[at]) at--;
        path[frame] = at;
    }
}
