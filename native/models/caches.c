/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "caches.h"

enum { MIDDLE_WAY_BYTES = 64 << 10, LARGE_WAY_BYTES = 1 << 20 };

RsCaches rs_caches;
Addr rs_recent_lines[2][RS_FIRST_WAY_BYTES >> RS_SMALLEST_LINE_BITS];

static RsCache new_cache(RsCacheShape shape)
{
    UInt held_ways = VG_ROUNDUP(shape.ways, RS_GROUP_WAYS);
    void *tags = rs_alloc((SizeT)shape.sets * held_ways + 16, sizeof(Int));
    return (RsCache){(Int *)VG_ROUNDUP(tags, 64), shape.sets, shape.ways, held_ways};
}

static RsCache new_l1(RsStack side, RsCacheShape shape)
{
    Bool is_in_stack = shape.sets == rs_caches.stacks[side].sets && shape.ways == RS_FEEDING_WAYS;
    return is_in_stack ? (RsCache){NULL, shape.sets, shape.ways, 0} : new_cache(shape);
}

void rs_caches_init(void)
{
    const UInt way_bytes[] = {RS_FIRST_WAY_BYTES, RS_FIRST_WAY_BYTES, MIDDLE_WAY_BYTES, LARGE_WAY_BYTES};
    const RsMachine *machine = &rs_options.machine;
    rs_caches.line_bits = VG_(log2)(machine->line_bytes);
    for (RsStack stack = 0; stack < RS_STACKS; stack++)
        rs_caches.stacks[stack] =
            new_cache((RsCacheShape){way_bytes[stack] / machine->line_bytes, RS_STACK_WAYS});
    rs_caches.l1[RS_CODE_STACK] = new_l1(RS_CODE_STACK, machine->l1i);
    rs_caches.l1[RS_DATA_STACK] = new_l1(RS_DATA_STACK, machine->l1d);
    rs_caches.l2 = new_cache(machine->l2);
    rs_caches.ll = new_cache(machine->ll);
}
