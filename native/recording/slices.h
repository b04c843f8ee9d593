/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-or-later */
/* Cuts a process into slices by the work of all its threads, as in LoopPoint (Sabu et al., HPCA 2022).
 *
 * The thread that completes a slice goes on to a loop header, and starts the next there. Each thread then
 * writes its *piece* of the old slice when it next comes by, so none waits for another. A process with one
 * thread needs none of this, since its intervals are its slices. */
#ifndef RS_SLICES_H
#define RS_SLICES_H

#include "tally.h"

/* Of a process. */
typedef struct {
    uint64_t current;                 /* from 1; 0 until it needs any */
    int64_t work, due;                /* estimated, from where each stretch of a thread ends */
    uint32_t threads, threads_before; /* that came to this slice, and to the last */
    const RsBlock *marker;            /* at which it began */
    int64_t searched;                 /* instructions, for the next */
} RsSlices;

/* A thread's part in them. */
typedef struct {
    uint64_t slice;
    int64_t noted;   /* its position, as far as its work was added up */
    int64_t written; /* of its interval's instructions, in pieces */
    RsTally written_tally;
    int64_t quantum_end, search_end;
    const RsBlock *previous, *header;
    bool has_had_quantum; /* for an engine that makes threads advance evenly, and then clears it */
} RsShare;

struct RsStream;

/* Whether the thread must advance before it runs on, though it is not yet at `wake_at`. */
bool rs_slices_have_moved(const struct RsStream *stream);

/* For stream.c. Returns the position at which to come again. */
int64_t rs_slices_advance(struct RsStream *stream, const RsBlock *block);

/* For stream.c: queues what the collected tally holds beyond the thread's earlier pieces. */
void rs_slices_write_piece(struct RsStream *stream);

#endif
