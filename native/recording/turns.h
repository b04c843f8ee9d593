/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-or-later */
/* Takes each thread's log to the models, which all threads share, for engines whose threads run side by side.
 *
 * A lone thread's batches are scanned at once: sending them to another core costs more than it saves.
 * Several threads each keep a long stretch of log, and take turns to run the models on it, as on one core. */
#ifndef RS_TURNS_H
#define RS_TURNS_H

#include "stream.h"

/* `scan` is the build of the models that the processor can run. */
void rs_turns_init(RsScan *scan);

/* Where the thread's next batch starts. */
RsCursors rs_turn_start(RsStream *stream);

/* Of what was logged from there up to `end`. */
void rs_turn_end_batch(RsStream *stream, RsCursors end, uint64_t next_address);

/* Brings the thread's memory detail up to date. */
void rs_turn_finish(RsStream *stream);

/* Whether there are several threads from now on. */
void rs_turns_are_taken(bool is_so);

#endif
