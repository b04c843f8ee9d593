/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-or-later */
/* What one thread executes: its position, its region of interest, and the interval that it is in. */
#ifndef RS_STREAM_H
#define RS_STREAM_H

#include "memory.h"
#include "slices.h"

typedef enum { RS_WAITING, RS_SKIPPING, RS_RECORDING, RS_FINISHED } RsStage;

typedef struct RsStream {
    uint32_t thread;
    RsStage stage;
    int64_t executed; /* which the engine keeps up to date */
    int64_t wake_at;  /* it calls rs_stream_advance at the first block that starts here or later */
    int64_t part_start, part_end; /* of the interval, or of what is skipped */
    int64_t region_end;
    uint64_t interval;
    RsTally tally;
    RsMemory *memory; /* or NULL */
    const RsBlock *marker;
    bool marker_is_portable;
    int64_t marker_offset;
    RsShare share;
    struct RsTurn *turn; /* see turns.h */
} RsStream;

/* Whether --from-function has been called, or was not given. */
extern bool rs_is_triggered;

/* The engine defines this. It brings the stream's tally and memory detail up to date. */
void rs_stream_collect(RsStream *stream);

void rs_stream_init(RsStream *stream, uint32_t thread);
void rs_stream_deinit(RsStream *stream);

/* As the thread enters `block`: writes the interval if it is over, and sets `wake_at`. */
void rs_stream_advance(RsStream *stream, const RsBlock *block);

/* Writes the unfinished interval. The stream can still go on, as it must if an exec fails. */
void rs_stream_write(RsStream *stream);

/* Whether the thread should now yield, so that more `threads` than there are cores advance evenly. */
bool rs_stream_should_give_way(RsStream *stream, uint32_t threads);

#endif
