/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-or-later */
/* When each cache line was last loaded, stored and fetched. Time is counted in batches of words. */
#ifndef RS_RECENCY_H
#define RS_RECENCY_H

#include "host.h"

/* Returns the instructions that the words complete. */
int64_t rs_recency_note(const uint64_t *words, size_t count);

/* Queues the latest `lines` touches, and the latest of each page that has none of those. */
void rs_recency_write(uint64_t window, uint64_t lines);

#endif
