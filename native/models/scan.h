/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The loops that run once per logged block and once per logged access. They feed every model. */
#ifndef RS_SCAN_H
#define RS_SCAN_H

#include "caches.h"
#include "log.h"
#include "strides.h"

typedef struct {
    RsMisses misses;
    ULong mispredictions;
    ULong signature;
} RsEvents;

typedef struct {
    ULong accesses;
    RsDepths depths;
    RsStrideBucket strides[RS_STRIDE_BUCKETS];
} RsHistograms;

typedef struct {
    const UInt *blocks; /* offsets into rs_shapes, in bytes; a 0 follows them */
    const RsAccess *accesses;
    UInt block_count, access_count;
    Addr next_address;  /* where the thread goes on */
    Addr *last_address; /* of the thread's latest access */
    RsEvents *events;
    RsHistograms *histograms;
} RsBatch;

typedef void RsScan(const RsBatch *batch);
RsScan rs_scan, rs_scan_wide;

#endif
