/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-or-later */
#include "stream.h"

#include "settings.h"

/* How far into an interval to look for a marker in code that is the same on every CPU. */
enum { MARKER_SEARCH_INSTRUCTIONS = 20000 };

bool rs_is_triggered;

void rs_stream_init(RsStream *stream, uint32_t thread)
{
    *stream = (RsStream){.thread = thread, .part_end = RS_NEVER};
    if (rs_settings.has_memory_detail)
        stream->memory = rs_memory_new(rs_settings.interval_instructions);
}

void rs_stream_deinit(RsStream *stream)
{
    if (stream->memory)
        rs_memory_free(stream->memory);
    rs_free(stream->tally.counts);
    rs_free(stream->share.written_tally.counts);
    rs_free(stream->turn);
}

bool rs_stream_should_give_way(RsStream *stream, uint32_t threads)
{
    static uint32_t cores;
    if (!stream->share.has_had_quantum)
        return false;
    stream->share.has_had_quantum = false;
    cores = cores ? cores : rs_allowed_cores();
    return threads > cores;
}

void rs_stream_write(RsStream *stream)
{
    static RsBuffer payload;
    rs_stream_collect(stream);
    if (stream->stage == RS_FINISHED || stream->executed == stream->part_start)
        return;

    uint64_t repeats = rs_tally_define(&stream->tally);
    bool is_interval = stream->stage == RS_RECORDING;
    if (is_interval)
        rs_slices_write_piece(stream);
    if (is_interval && stream->memory)
        rs_memory_write(stream->memory);
    RsLocation marker = stream->marker ? stream->marker->location : (RsLocation){NULL, 0};
    rs_put_number(&payload, stream->thread);
    rs_put_number(&payload, stream->interval);
    rs_put_number(&payload, stream->executed - stream->part_start);
    rs_put_number(&payload, repeats);
    rs_put_number(&payload, rs_define_module(marker.module));
    rs_put_number(&payload, marker.address);
    rs_put_number(&payload, stream->marker_offset);
    rs_put_tally(&payload, &stream->tally);
    rs_output_chunk(is_interval ? "INTV" : "SKIP", &payload);
    rs_output_flush();
}

/* Each interval is due a whole length after the last was due, so the excess carries over. */
static void next_part(RsStream *stream)
{
    rs_stream_write(stream);
    if (stream->memory)
        rs_memory_begin(stream->memory, stream->part_end);
    if (stream->stage == RS_RECORDING) {
        stream->interval++;
    } else {
        stream->stage = RS_RECORDING;
        stream->region_end =
            rs_settings.length_instructions ? stream->part_end + rs_settings.length_instructions : RS_NEVER;
    }
    if (stream->executed >= stream->region_end) {
        stream->stage = RS_FINISHED;
        stream->part_end = RS_NEVER;
    } else {
        stream->part_end = RS_MIN(stream->part_end + rs_settings.interval_instructions, stream->region_end);
    }
    stream->part_start = stream->executed;
    stream->marker = NULL;
    stream->share.written = stream->share.written_tally.size = 0;
    if (stream->executed) /* else the thread's arrival belongs to its first interval */
        stream->tally.size = 0;
}

void rs_stream_advance(RsStream *stream, const RsBlock *block)
{
    if (stream->stage == RS_WAITING && rs_is_triggered) {
        stream->stage = RS_SKIPPING;
        stream->part_end = stream->executed + rs_settings.skip_instructions;
    }
    bool is_empty = stream->stage == RS_RECORDING && stream->executed == stream->part_start;
    if (stream->executed >= stream->part_end && !is_empty)
        next_part(stream);
    stream->wake_at = stream->part_end;
    if (stream->memory)
        stream->wake_at = RS_MIN(stream->wake_at, rs_memory_due(stream->memory));

    if (stream->stage != RS_RECORDING)
        return;
    int64_t slices_due = rs_slices_advance(stream, block);
    stream->wake_at = RS_MIN(stream->wake_at, slices_due);
    int64_t offset = stream->executed - stream->part_start;
    bool is_searching = !stream->marker_is_portable && offset < MARKER_SEARCH_INSTRUCTIONS;
    if (!stream->marker || (is_searching && !rs_depends_on_cpu(block->location))) {
        stream->marker = block;
        stream->marker_is_portable = !rs_depends_on_cpu(block->location);
        stream->marker_offset = offset;
    }
    if (!stream->marker_is_portable && offset < MARKER_SEARCH_INSTRUCTIONS)
        stream->wake_at = stream->executed;
}
