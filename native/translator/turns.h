/* Takes each thread's log to the models, which all threads share.
 *
 * A lone thread's batches are scanned at once: sending them to another core costs more than it saves.
 * Several threads each keep a long stretch of log, and take turns to run the models on it, as on one core. */
#ifndef RS_TURNS_H
#define RS_TURNS_H

#include "thread.h"

/* Around a stay in translated code. */
void rs_turn_begin_batch(RsThread *thread);
void rs_turn_end_batch(RsThread *thread);

/* Of the batch under way. */
size_t rs_turn_logged_accesses(RsThread *thread);

/* Brings the thread's memory detail up to date. */
void rs_turn_finish(RsThread *thread);

/* Whether there are several threads from now on. */
void rs_turns_are_taken(bool is_so);

void rs_turn_free(RsThread *thread);

#endif
