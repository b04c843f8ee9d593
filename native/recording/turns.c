/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-or-later */
#include "turns.h"

enum { TURN_ENTRIES = 1 << 17, TURN_BATCHES = 512 };

typedef struct RsTurn {
    uint32_t blocks[TURN_ENTRIES + RS_MAX_BATCH_BLOCKS];
    RsAccess accesses[TURN_ENTRIES + RS_MAX_BATCH_ACCESSES];
    RsBatch batches[TURN_BATCHES];
    uint32_t block_count, access_count, batch_count;
} Turn;

static RsScan *scan;
static bool are_taken;

void rs_turns_init(RsScan *build)
{
    scan = build;
}

void rs_turns_are_taken(bool is_so)
{
    are_taken = is_so;
}

RsCursors rs_turn_start(RsStream *stream)
{
    if (!stream->turn)
        stream->turn = rs_alloc(1, sizeof(Turn));
    Turn *turn = stream->turn;
    return (RsCursors){turn->blocks + turn->block_count, turn->accesses + turn->access_count};
}

void rs_turn_finish(RsStream *stream)
{
    if (!stream->memory)
        return;
    Turn *turn = stream->turn;
    if (turn) {
        for (uint32_t i = 0; i < turn->batch_count; i++)
            scan(&turn->batches[i]);
        turn->block_count = turn->access_count = turn->batch_count = 0;
    }
    rs_memory_collect(stream->memory);
}

static void keep(RsStream *stream, RsBatch batch)
{
    Turn *turn = stream->turn;
    turn->batches[turn->batch_count++] = batch;
    turn->block_count += batch.block_count + 1;
    turn->access_count += batch.access_count;
    if (RS_MAX(turn->block_count, turn->access_count) >= TURN_ENTRIES || turn->batch_count == TURN_BATCHES)
        rs_turn_finish(stream);
}

/* The models run before the region of interest too, so that it starts with warm caches. */
void rs_turn_end_batch(RsStream *stream, RsCursors end, uint64_t next_address)
{
    if (!stream->memory)
        return;
    RsBatch batch = rs_memory_batch(stream->memory, stream->executed, next_address);
    if (stream->stage == RS_FINISHED || !rs_batch_close(&batch, rs_turn_start(stream), end))
        return;
    if (are_taken)
        keep(stream, batch);
    else
        scan(&batch);
}
