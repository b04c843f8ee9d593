/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-or-later */
#include "strides.h"

/* No two strides of a bucket share a dimension, nor two buckets of a stride. */
static void add(RsStrideVectors *vectors, const uint64_t *counts, uint32_t bucket)
{
    uint32_t first = bucket * 633 % RS_HASHED_STRIDES;
    for (uint32_t stride = 0; stride < RS_STRIDE_CLASSES; stride++) {
        vectors->plain[stride] += counts[stride];
        vectors->hashed[(first + stride) % RS_HASHED_STRIDES] += counts[stride];
    }
}

void rs_strides_fold(const RsStrideBucket *buckets, RsStrideVectors *local, RsStrideVectors *global)
{
    memset(local, 0, sizeof *local);
    memset(global, 0, sizeof *global);
    for (uint32_t bucket = 0; bucket < RS_STRIDE_BUCKETS; bucket++) {
        add(local, buckets[bucket].local, bucket);
        add(global, buckets[bucket].global, bucket);
    }
}
