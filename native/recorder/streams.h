/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A stream for each of Valgrind's threads, which take turns. */
#ifndef RS_STREAMS_H
#define RS_STREAMS_H

#include "translations.h"

/* What translated code and C share. It sits in the shadow of the running thread's registers,
 * which translated code reaches in one instruction. */
typedef struct {
    Long budget;    /* instructions until the stream wants rs_stream_checkpoint; blocks pay on entry */
    ULong position; /* the block that was entered last, and in the low byte whether it is open */
    RsCursors log;
} RsShadow;

/* A block that can fault is open until it leaves by an exit, so one that is found open has faulted.
 * At least `completed` of its instructions ran, even if the guest's program counter lags. */
#define RS_OPEN_POSITION(block, completed) ((ULong)(block)->id << 8 | ((completed) + 1))
#define RS_ENTRY_POSITION(block) ((ULong)(block)->id << 8 | rs_known(block)->can_fault)

void rs_streams_init(void);

/* Called from translated code on entry to a block: when the budget is spent; when it starts --from-function.
 */
void rs_stream_checkpoint(void);
void rs_streams_trigger(void);

/* Around each stretch of translated code. Pausing twice is harmless. */
void rs_stream_resume(ThreadId tid);
void rs_stream_pause(ThreadId tid);

void rs_stream_end(ThreadId tid);

/* Writes every thread's unfinished interval. They can still go on, as they must if an exec fails. */
void rs_streams_write_tails(void);

/* In the child of a fork: what was counted so far is the parent's. */
void rs_streams_forget(void);

#endif
