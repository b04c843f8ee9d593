/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-or-later */
/* How often each exit was taken. */
#ifndef RS_TALLY_H
#define RS_TALLY_H

#include "blocks.h"

typedef struct {
    uint32_t exit;
    uint64_t count;
} RsCount;

typedef struct {
    RsCount *counts; /* by exit */
    size_t size, capacity;
} RsTally;

static inline void rs_tally_append(RsTally *tally, RsCount count)
{
    tally->counts = rs_grow(tally->counts, &tally->capacity, tally->size + 1, sizeof count);
    tally->counts[tally->size++] = count;
}

/* Adds the counts of `more` to those of `tally`. */
void rs_tally_merge(RsTally *tally, const RsTally *more);

/* What `whole` has beyond `part`. */
void rs_tally_subtract(RsTally *rest, const RsTally *whole, const RsTally *part);

/* Queues the definitions that the file lacks for it. Returns how often `rep` instructions went round again.
 */
uint64_t rs_tally_define(const RsTally *tally);

void rs_put_tally(RsBuffer *payload, const RsTally *tally);

#endif
