/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Distances between successive addresses: of one instruction (local), and of any (global). */
#ifndef RS_STRIDES_H
#define RS_STRIDES_H

#include "recorder.h"

/* A distance below 128 bytes is its own class. Then each power of two has one, up to 16 MiB and more. */
enum { RS_STRIDE_CLASSES = 146, RS_STRIDE_BUCKETS = 128, RS_HASHED_STRIDES = 1024 };

/* Of the instructions whose address has one hash. */
typedef struct {
    ULong local[RS_STRIDE_CLASSES], global[RS_STRIDE_CLASSES];
} RsStrideBucket;

typedef struct {
    ULong plain[RS_STRIDE_CLASSES], hashed[RS_HASHED_STRIDES];
} RsStrideVectors;

/* Written so that it can be vectorised: the power of two is the exponent of a float. */
RS_INLINE UInt rs_stride_class(Long difference)
{
    Int low = difference, high = (ULong)difference >> 32;
    UInt distance = (low < 0 ? -(UInt)low : (UInt)low) | (high != low >> 31 ? 1 << 24 : 0);
    distance = VG_MIN(distance, 1 << 24);
    union {
        Float value;
        UInt bits;
    } number = {(Int)distance};
    UInt by_power = (number.bits >> 23) - 6;
    return VG_MIN(distance, by_power);
}

void rs_strides_fold(const RsStrideBucket *buckets, RsStrideVectors *local, RsStrideVectors *global);

#endif
