/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-or-later */
#include "slices.h"

#include "process_file.h"
#include "stream.h"
#include "waiting.h"

/* A thread reports its work after each quantum, so that all together overrun a slice by little. */
enum { QUANTA_IN_SHARE = 8, LEAST_QUANTUM = 10000, MOST_QUANTUM = 500000 };

/* In instructions: a thread's search for a marker in one quantum, and how long only the last one will do. */
enum { LONGEST_SEARCH = 8000, LOYAL_SEARCH = 6000 };

bool rs_slices_have_moved(const RsStream *stream)
{
    return stream->share.slice != rs_file->slices.current || (rs_has_mpi && !stream->share.slice);
}

void rs_slices_write_piece(RsStream *stream)
{
    static RsBuffer payload;
    static RsTally piece;
    RsShare *share = &stream->share;
    int64_t instructions = stream->executed - stream->part_start - share->written;
    if (!rs_file->slices.current || instructions <= 0)
        return;
    rs_tally_subtract(&piece, &stream->tally, &share->written_tally);
    rs_tally_merge(&share->written_tally, &piece);
    rs_tally_define(&piece);
    rs_put_number(&payload, stream->thread);
    rs_put_number(&payload, RS_MAX(share->slice, 1));
    rs_put_number(&payload, stream->interval);
    rs_put_number(&payload, share->written);
    rs_put_number(&payload, instructions);
    rs_put_tally(&payload, &piece);
    rs_output_chunk("PIEC", &payload);
    share->written += instructions;
}

static bool is_back_edge(const RsBlock *from, const RsBlock *to)
{
    return from && from->location.module == to->location.module && to->start <= from->start &&
           rs_function_at(from->location) == rs_function_at(to->location);
}

/* Two loops of threads that go their own ways drift apart from run to run. So a slice ends in the loop that
 * it began in, if that is still running. Another header must have gone round once without spinning. The
 * longer a slice overruns, the less is asked. */
static bool suits_marker(RsSlices *slices, RsShare *share, const RsBlock *block)
{
    int64_t overrun = slices->work - slices->due;
    if (block == slices->marker || overrun > rs_settings.interval_instructions)
        return true;
    slices->searched += share->previous ? share->previous->instructions : 0;
    if (rs_depends_on_cpu(block->location))
        return false;
    bool is_header = block == share->header;
    if (is_back_edge(share->previous, block))
        share->header = block;
    return (is_header && slices->searched > LOYAL_SEARCH) || overrun > rs_settings.interval_instructions / 4;
}

static void start_slice(RsSlices *slices, const RsBlock *marker)
{
    static RsBuffer payload;
    int64_t length = rs_settings.interval_instructions;
    slices->current++;
    slices->marker = marker;
    slices->searched = 0;
    slices->due = RS_MAX(slices->due + length, slices->work + (length + 1) / 2);
    slices->threads_before = slices->threads;
    slices->threads = 0;
    rs_put_number(&payload, slices->current);
    rs_put_number(&payload, rs_define_module(marker->location.module));
    rs_put_number(&payload, marker->location.address);
    rs_output_chunk("SLIC", &payload);
}

static void join_slice(RsSlices *slices, RsStream *stream)
{
    if (stream->executed > stream->part_start + stream->share.written) {
        rs_stream_collect(stream);
        rs_slices_write_piece(stream);
    }
    rs_output_flush(); /* A child that shares this memory has its own file, and the same queue. */
    stream->share.slice = slices->current;
    stream->share.header = NULL;
    slices->threads++;
}

static void start_quantum(const RsSlices *slices, RsShare *share, int64_t position)
{
    uint32_t threads = RS_MAX(slices->threads, slices->threads_before);
    int64_t quantum = rs_settings.interval_instructions / (QUANTA_IN_SHARE * threads);
    share->quantum_end = position + RS_MIN(RS_MAX(quantum, LEAST_QUANTUM), MOST_QUANTUM);
    share->search_end = position + LONGEST_SEARCH;
    share->has_had_quantum = true;
}

int64_t rs_slices_advance(RsStream *stream, const RsBlock *block)
{
    RsSlices *slices = &rs_file->slices;
    RsShare *share = &stream->share;
    if (!slices->current && stream->thread == 1 && !rs_has_mpi)
        return RS_NEVER;
    if (!slices->current)
        *slices = (RsSlices){.current = 1, .due = rs_settings.interval_instructions};

    RsWaiting waiting = rs_waiting_of(block);
    if (waiting == RS_WORKS)
        slices->work += stream->executed - (share->slice ? share->noted : stream->part_start);
    if (waiting == RS_PAUSES_IN_LOOP)
        share->header = NULL;
    share->noted = stream->executed;

    bool is_due = slices->work >= slices->due && share->slice == slices->current && waiting == RS_WORKS;
    if (is_due && suits_marker(slices, share, block))
        start_slice(slices, block);
    if (share->slice != slices->current)
        join_slice(slices, stream);
    if (stream->executed >= share->quantum_end)
        start_quantum(slices, share, stream->executed);

    bool searches = slices->work >= slices->due && stream->executed < share->search_end && !waiting;
    share->previous = searches ? block : NULL;
    return searches ? stream->executed : share->quantum_end;
}
