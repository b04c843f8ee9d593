/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-or-later */
/* The log's storage, and the order in which its batches reach the models.
 *
 * The models cost more than the program does. So in a long run, with a second core, a thread of the
 * engine's own runs them. Batches keep their order, so the counts are the same either way. That thread must
 * not allocate, and nothing else may touch what the models use without rs_queue_finish. */
#ifndef RS_QUEUE_H
#define RS_QUEUE_H

#include "host.h"
#include "scan.h"

/* A block that can outrun the budget ends the batch if a cursor is past these. */
extern RsCursors rs_queue_limits;

/* `scan` is the build of the models that the processor can run. */
void rs_queue_init(RsScan *scan);

/* Where the next batch starts. */
RsCursors rs_queue_start(void);

/* Queues what was logged from there up to `end`. The batch's own blocks and accesses are filled in. */
void rs_queue_add(RsCursors end, RsBatch batch);

/* Returns once the models have run on all that was queued. */
void rs_queue_finish(void);

/* In the child of a fork, which has no thread but the one that forked. */
void rs_queue_forget_thread(void);

#endif
