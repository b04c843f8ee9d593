/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A counter per exit, shared by all threads: Valgrind runs one at a time, and the counters are
 * moved into its tally when another takes over. */
#ifndef RS_COUNTERS_H
#define RS_COUNTERS_H

#include "stream.h"
#include "translations.h"

/* Counters are marked as touched in groups, so that collecting them costs what ran, not what exists. */
enum { RS_GROUP_SIZE = 16 };

extern ULong rs_counters[RS_MAX_EXITS];
extern UChar rs_touched[RS_MAX_EXITS / RS_GROUP_SIZE];

static inline void rs_count(UInt exit)
{
    rs_counters[exit]++;
    rs_touched[exit / RS_GROUP_SIZE] = 1;
}

/* The id of the exit by which `block` goes to a computed target. */
UWord rs_indirect_exit(RsBlock *block, Addr target);
void rs_count_indirect(RsBlock *block, Addr target);

/* Adds the counters to `tally`, and clears them. */
void rs_counters_collect(RsTally *tally);

#endif
