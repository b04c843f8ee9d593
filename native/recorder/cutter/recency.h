/* SPDX-License-Identifier: GPL-2.0-or-later */
/* When each cache line was last loaded, stored and fetched. Time is counted in batches of words. */
#ifndef RS_RECENCY_H
#define RS_RECENCY_H

#include "recorder.h"

/* Returns the instructions that the words complete. */
Long rs_recency_note(const ULong *words, SizeT count);

/* Queues the latest `lines` touches, and the latest of each page that has none of those. */
void rs_recency_write(ULong window, ULong lines);

#endif
