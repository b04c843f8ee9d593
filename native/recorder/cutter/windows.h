/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Opens and closes the plan's windows, and writes the words that fall into any of them.
 *
 * The log's chunks, which runshape/simulation/cutting/log.py reads:
 *   OPEN, SHUT   a window's number, and the thread's position
 *   WARM         a window's number, then pairs of a touched line and its stamp
 *   WORD         words, as in words.h; for checkpoints, only those of blocks
 *   STAT         see state.h
 *   MODL, CODE   modules and superblocks, before their first words
 *   MARK         a marker's number, and its position
 *   END          the position, at the process's end or before an exec */
#ifndef RS_WINDOWS_H
#define RS_WINDOWS_H

#include "recorder.h"

/* The instructions that the followed thread has completed, as of the words taken so far. */
extern Long rs_executed;

void rs_windows_init(void);

/* The followed thread's next words. */
void rs_windows_take(const ULong *words, SizeT count);

/* At the start of a block. Returns the instructions that may pass until it must be called again. */
Long rs_windows_update(void);

/* A marker was reached, so a window may be due sooner than was known. */
void rs_windows_reschedule(void);

#endif
