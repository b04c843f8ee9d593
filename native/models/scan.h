/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-or-later */
/* The loops that run once per logged block and once per logged access. They feed every model. */
#ifndef RS_SCAN_H
#define RS_SCAN_H

#include "caches.h"
#include "log.h"
#include "overlap.h"
#include "strides.h"

typedef struct {
    RsMisses misses;
    uint64_t mispredictions;
    uint64_t signature;
} RsEvents;

typedef struct {
    uint64_t accesses;
    RsDepths depths;
    RsOverlap overlap;
    RsStrideBucket strides[RS_STRIDE_BUCKETS];
} RsHistograms;

typedef struct {
    const uint32_t *blocks; /* offsets into rs_shapes, in bytes; a 0 follows them */
    const RsAccess *accesses;
    uint32_t block_count, access_count;
    uint64_t next_address;  /* where the thread goes on */
    uint64_t *last_address; /* of the thread's latest access */
    RsEvents *events;
    RsHistograms *histograms;
} RsBatch;

/* Gives the batch what was logged from `start` to `end`, and ends its blocks. Whether there are any. */
static inline bool rs_batch_close(RsBatch *batch, RsCursors start, RsCursors end)
{
    batch->blocks = start.block;
    batch->block_count = end.block - start.block;
    batch->accesses = start.access;
    batch->access_count = end.access - start.access;
    *end.block = 0;
    return batch->block_count != 0;
}

typedef void RsScan(const RsBatch *batch);
RsScan rs_scan, rs_scan_wide;

#endif
