/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-or-later */
#include "scan.h"

#include "predictor.h"
#include "working_set.h"

static RsTouch touches[RS_MAX_TOUCHES];

/* All but the last line of a block that has over two, or whose first instruction straddles two. */
RS_INLINE RsTouch *fetch_irregular(const RsShape *shape, uint64_t set_mask, RsTouch *end)
{
    uint64_t line = shape->first_line, line_bytes = rs_machine.line_bytes;
    if (shape->flags & RS_STARTS_ACROSS_LINES) {
        end = rs_filter_pair(RS_CODE_STACK, set_mask, end, line);
        line += line_bytes;
    }
    for (; line < shape->last_line; line += line_bytes)
        end = rs_filter_line(rs_recent_line(RS_CODE_STACK, set_mask, line), end, line);
    return end;
}

/* Returns the end of the touches. */
RS_INLINE RsTouch *scan_blocks(const RsBatch *batch, RsEvents *events)
{
    const char *shapes = (const char *)rs_shapes;
    const RsShape *next = (const RsShape *)(shapes + batch->blocks[0]);
    const uint64_t set_mask = rs_filter_set_mask(RS_CODE_STACK);
    RsPredictor predictor = rs_predictor;
    RsTouch *end = touches;
    uint32_t mispredictions = 0, signature = 0;
    for (const uint32_t *block = batch->blocks, *stop = block + batch->block_count; block++ < stop;) {
        const RsShape *shape = next;
        next = (const RsShape *)(shapes + *block);
        if (RS_LIKELY(!shape->flags)) {
            end = rs_filter_line(shape->first_recent, end, shape->first_line);
        } else {
            end = fetch_irregular(shape, set_mask, end);
            if (shape->flags & RS_ENDS_INDIRECTLY)
                mispredictions += rs_predict_target(&predictor, shape, next->start);
        }
        end = rs_filter_line(shape->last_recent, end, shape->last_line);
        mispredictions += rs_predict_direction(&predictor, shape, next->start);
        signature += shape->signature;
    }
    rs_predictor.history = predictor.history;
    events->mispredictions += mispredictions;
    events->signature += signature;
    return end;
}

/* A chunk is noted from what passes the filter. An access that only runs on into a chunk does not note it, so
 * the next access to that line must pass. */
RS_INLINE RsTouch *filter_straddling_access(uint64_t set_mask, RsTouch *end, uint64_t line)
{
    uint64_t second = line + rs_machine.line_bytes;
    end = rs_filter_pair(RS_DATA_STACK, set_mask, end, line);
    if (RS_UNLIKELY(rs_chunk_of(second) != rs_chunk_of(line)))
        *rs_recent_line(RS_DATA_STACK, set_mask, second) = UINT64_MAX;
    return end;
}

/* Accesses are taken a piece at a time, in three passes. The second is then vectorised, and the third knows
 * early which counters it adds to, without which the processor would wait for each. */
enum { PIECE = 128, STRADDLES = 255 };

RS_INLINE RsTouch *scan_piece(const RsAccess *accesses, uint64_t count, uint64_t *last_address,
                              uint64_t *strides, RsTouch *end)
{
    const uint64_t set_mask = rs_filter_set_mask(RS_DATA_STACK), line_mask = -(uint64_t)rs_machine.line_bytes;
    static uint64_t addresses[1 + PIECE], earlier[PIECE]; /* `earlier` is the same site's last address */
    static RsTouch lines[PIECE];
    static uint32_t buckets_and_reaches[PIECE];
    /* Indices: of the two stride counters, the chunk's counter, and the line's place in the filter. */
    static uint32_t locals[PIECE], globals[PIECE], chunks[PIECE], places[PIECE];
    char *sites = (char *)rs_sites;
    addresses[0] = *last_address;
#pragma GCC unroll 4
    for (uint64_t i = 0; i < count; i++) {
        RsSite *site = (RsSite *)(sites + accesses[i].site_offset);
        earlier[i] = site->last_address;
        buckets_and_reaches[i] = site->bucket_and_reach;
        addresses[1 + i] = site->last_address = accesses[i].address;
    }
    *last_address = addresses[count];

    for (uint64_t i = 0; i < RS_ROUND_UP(count, 8); i++) {
        uint64_t address = addresses[1 + i];
        uint32_t bucket = buckets_and_reaches[i] >> 8, reach = buckets_and_reaches[i] & 0xff, low = address;
        locals[i] = bucket + rs_stride_class(address - earlier[i]);
        globals[i] = bucket + rs_stride_class(address - addresses[i]);
        chunks[i] = rs_chunk_of(address);
        lines[i] = address & line_mask;
        uint32_t straddles = (low ^ (low + reach)) & (uint32_t)line_mask;
        places[i] = straddles ? STRADDLES : (low & (uint32_t)(line_mask & set_mask)) >> RS_SMALLEST_LINE_BITS;
    }

#pragma GCC unroll 4
    for (uint64_t i = 0; i < count; i++) {
        strides[locals[i]]++;
        strides[RS_STRIDE_CLASSES + (uint64_t)globals[i]]++;
        rs_chunk_accesses[chunks[i]]++;
        if (RS_LIKELY(places[i] != STRADDLES))
            end = rs_filter_line(&rs_recent_lines[RS_DATA_STACK][places[i]], end, lines[i]);
        else
            end = filter_straddling_access(set_mask, end, lines[i]);
    }
    return end;
}

RS_INLINE RsTouch *scan_accesses(const RsBatch *batch, uint64_t *last_address, RsStrideBucket *buckets)
{
    RsTouch *end = touches;
    for (uint64_t done = 0; done < batch->access_count; done += PIECE) {
        uint64_t count = RS_MIN(batch->access_count - done, PIECE);
        end = scan_piece(batch->accesses + done, count, last_address, (uint64_t *)buckets, end);
    }
    return end;
}

void RS_BUILD_OF(rs_scan)(const RsBatch *batch)
{
    RsEvents *events = batch->events;
    RsHistograms *histograms = batch->histograms;
    rs_shapes[0].start = batch->next_address;
    size_t count = scan_blocks(batch, events) - touches;
    RS_BUILD_OF(rs_caches_run)(RS_CODE_STACK, touches, count, &histograms->depths, &events->misses);

    count = scan_accesses(batch, batch->last_address, histograms->strides) - touches;
    RsTouches missed =
        RS_BUILD_OF(rs_caches_run)(RS_DATA_STACK, touches, count, &histograms->depths, &events->misses);
    rs_overlap_count(batch->accesses, batch->access_count, missed, &histograms->overlap);
    rs_working_set_note(touches, count);
    histograms->accesses += batch->access_count;
}
