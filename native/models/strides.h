/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-or-later */
/* Distances between successive addresses: of one instruction (local), and of any (global). */
#ifndef RS_STRIDES_H
#define RS_STRIDES_H

#include "engine.h"

/* A distance below 128 bytes is its own class. Then each power of two has one, up to 16 MiB and more. */
enum { RS_STRIDE_CLASSES = 146, RS_STRIDE_BUCKETS = 128, RS_HASHED_STRIDES = 1024 };
enum { RS_FARTHEST_BYTES = 1 << 24 };

/* Of the instructions whose address has one hash. */
typedef struct {
    uint64_t local[RS_STRIDE_CLASSES], global[RS_STRIDE_CLASSES];
} RsStrideBucket;

typedef struct {
    uint64_t plain[RS_STRIDE_CLASSES], hashed[RS_HASHED_STRIDES];
} RsStrideVectors;

/* Written so that it can be vectorised: the power of two is the exponent of a float. */
RS_INLINE uint32_t rs_stride_class(int64_t difference)
{
    int32_t low = difference, high = (uint64_t)difference >> 32;
    uint32_t magnitude = low < 0 ? -(uint32_t)low : (uint32_t)low;
    uint32_t beyond_32_bits = high != low >> 31 ? RS_FARTHEST_BYTES : 0;
    uint32_t distance = RS_MIN(magnitude | beyond_32_bits, RS_FARTHEST_BYTES);
    union {
        float value;
        uint32_t bits;
    } number = {(int32_t)distance};
    uint32_t by_power = (number.bits >> 23) - 6; /* 2^7 has the biased exponent 134, and class 128 */
    return RS_MIN(distance, by_power);
}

void rs_strides_fold(const RsStrideBucket *buckets, RsStrideVectors *local, RsStrideVectors *global);

#endif
