/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The buffer that translated code logs to, and whose thread's words it holds. */
#ifndef RS_BATCHES_H
#define RS_BATCHES_H

#include "markers.h"
#include "recorder.h"

/* It sits in the shadow of the running thread's registers, which translated code reaches in one instruction.
 */
typedef struct {
    uint64_t *cursor, *limit;
} RsShadow;

enum { RS_MAX_BLOCK_WORDS = 8192 };

/* Which of the threads that start from now on to follow, from 1; or none. */
void rs_batches_follow(ULong thread);

/* Called from translated code: at the start of a block if the cursor has reached the limit, and before the
 * block's `instruction` if that is a marker. */
void rs_batch_is_full(void);
void rs_batch_has_marker(RsMarkedSite *site, UWord instruction);

/* Around each stretch of translated code. Pausing twice is harmless. */
void rs_batches_resume(ThreadId tid);
void rs_batches_pause(ThreadId tid);

void rs_batches_end_thread(ThreadId tid);

#endif
