/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-or-later */
/* Tells apart the data misses of the last level, which an out-of-order core pays very differently for. */
#ifndef RS_OVERLAP_H
#define RS_OVERLAP_H

#include "caches.h"

/* The order is part of the file format. */
typedef struct {
    uint64_t loads;           /* a core waits for these, and buffers stores */
    uint64_t leading_loads;   /* that no earlier one is still waiting beside */
    uint64_t irregular_loads; /* that no prefetcher of the next lines would have fetched */
    uint64_t new_pages;       /* of loads and stores, which may miss the TLB or fault */
} RsOverlap;

/* `misses` are those of these accesses, in order. */
void rs_overlap_count(const RsAccess *accesses, size_t access_count, RsTouches misses, RsOverlap *counts);

#endif
