/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-or-later */
#include "log.h"

#include "caches.h"
#include "strides.h"

RsSite *rs_sites;
RsShape *rs_shapes;

uint32_t rs_bucket_and_reach(uint64_t link_address, uint32_t size_bytes)
{
    uint32_t bucket = rs_hash(0, link_address) % RS_STRIDE_BUCKETS;
    uint32_t first_counter = bucket * sizeof(RsStrideBucket) / sizeof(uint64_t);
    uint32_t reach_bytes = RS_MIN(size_bytes, rs_machine.line_bytes) - 1;
    return first_counter << 8 | reach_bytes;
}

RsShape rs_shape_of(RsBlockFacts block)
{
    uint64_t line_bytes = rs_machine.line_bytes, set_mask = rs_filter_set_mask(RS_CODE_STACK);
    uint64_t end = block.start + RS_MAX(block.size_bytes, 1);
    uint64_t first_line = block.start & -line_bytes, last_line = (end - 1) & -line_bytes;
    bool is_conditional = block.ending == RS_ENDS_CONDITIONALLY;
    uint16_t flags = block.ending & RS_ENDS_INDIRECTLY;
    if (block.start + block.first_instruction_bytes > first_line + line_bytes)
        flags |= RS_STARTS_ACROSS_LINES;
    if (last_line > first_line + line_bytes)
        flags |= RS_HAS_MANY_LINES;
    return (RsShape){
        .start = block.start,
        .end = end,
        .first_line = first_line,
        .last_line = last_line,
        .first_recent = rs_recent_line(RS_CODE_STACK, set_mask, first_line),
        .last_recent = rs_recent_line(RS_CODE_STACK, set_mask, last_line),
        .branch_hash = rs_hash(0, end) % rs_machine.counters,
        .conditional_mask = is_conditional ? UINT32_MAX : 0,
        .conditional_state = is_conditional ? 8 : 0,
        .signature = block.instructions * (rs_hash(0, block.link_address) & 0xff),
        .flags = flags,
    };
}
