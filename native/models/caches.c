/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-or-later */
#include "caches.h"

enum { MIDDLE_WAY_BYTES = 64 << 10, LARGE_WAY_BYTES = 1 << 20, ALIGNMENT_BYTES = 64 };

RsCaches rs_caches;
uint64_t rs_recent_lines[2][RS_FIRST_WAY_BYTES >> RS_SMALLEST_LINE_BITS];

static RsCache new_cache(RsCacheShape shape)
{
    uint32_t held_ways = RS_ROUND_UP(shape.ways, RS_GROUP_WAYS);
    void *tags = rs_alloc((size_t)shape.sets * held_ways * sizeof(int32_t) + ALIGNMENT_BYTES, 1);
    return (RsCache){(int32_t *)RS_ROUND_UP(tags, ALIGNMENT_BYTES), shape.sets, shape.ways, held_ways};
}

static RsCache new_l1(RsStack side, RsCacheShape shape)
{
    bool is_in_stack = shape.sets == rs_caches.stacks[side].sets && shape.ways == RS_FEEDING_WAYS;
    return is_in_stack ? (RsCache){NULL, shape.sets, shape.ways, 0} : new_cache(shape);
}

void rs_caches_init(void)
{
    const uint32_t way_bytes[] = {RS_FIRST_WAY_BYTES, RS_FIRST_WAY_BYTES, MIDDLE_WAY_BYTES, LARGE_WAY_BYTES};
    rs_caches.line_bits = __builtin_ctz(rs_machine.line_bytes);
    for (RsStack stack = 0; stack < RS_STACKS; stack++)
        rs_caches.stacks[stack] =
            new_cache((RsCacheShape){way_bytes[stack] / rs_machine.line_bytes, RS_STACK_WAYS});
    rs_caches.l1[RS_CODE_STACK] = new_l1(RS_CODE_STACK, rs_machine.l1i);
    rs_caches.l1[RS_DATA_STACK] = new_l1(RS_DATA_STACK, rs_machine.l1d);
    rs_caches.l2 = new_cache(rs_machine.l2);
    rs_caches.ll = new_cache(rs_machine.ll);
}
