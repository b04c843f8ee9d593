/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "strides.h"

/* No two strides of a bucket share a dimension, nor two buckets of a stride. */
static void add(RsStrideVectors *vectors, const ULong *counts, UInt bucket)
{
    UInt first = bucket * 633 % RS_HASHED_STRIDES;
    for (UInt stride = 0; stride < RS_STRIDE_CLASSES; stride++) {
        vectors->plain[stride] += counts[stride];
        vectors->hashed[(first + stride) % RS_HASHED_STRIDES] += counts[stride];
    }
}

void rs_strides_fold(const RsStrideBucket *buckets, RsStrideVectors *local, RsStrideVectors *global)
{
    VG_(memset)(local, 0, sizeof *local);
    VG_(memset)(global, 0, sizeof *global);
    for (UInt bucket = 0; bucket < RS_STRIDE_BUCKETS; bucket++) {
        add(local, buckets[bucket].local, bucket);
        add(global, buckets[bucket].global, bucket);
    }
}
