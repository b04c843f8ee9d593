/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-or-later */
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

#include "host.h"

/* The instructions that the followed thread has completed, as of the words taken so far. */
extern int64_t rs_executed;

/* For checkpoints; see recorder/cutter/state.h. */
typedef struct {
    void (*open)(uint64_t window);
    bool (*close)(uint64_t window);
    void (*take)(const uint64_t *words, size_t count);
} RsStateKeeper;

/* `keeper` is NULL if no window keeps its state. */
void rs_windows_init(const RsStateKeeper *keeper);

/* The followed thread's next words. */
void rs_windows_take(const uint64_t *words, size_t count);

/* At the start of a block. Returns the instructions that may pass until it must be called again. */
int64_t rs_windows_update(void);

/* A marker was reached, so a window may be due sooner than was known. */
void rs_windows_reschedule(void);

#endif
