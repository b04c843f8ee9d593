#include "turns.h"

enum { TURN_ENTRIES = 1 << 17, TURN_BATCHES = 512 };

typedef struct RsTurn {
    uint32_t blocks[TURN_ENTRIES + RS_MAX_BATCH_BLOCKS];
    RsAccess accesses[TURN_ENTRIES + RS_MAX_BATCH_ACCESSES];
    RsBatch batches[TURN_BATCHES];
    uint32_t block_count, access_count, batch_count;
} Turn;

static bool are_taken;

void rs_turns_are_taken(bool is_so)
{
    are_taken = is_so;
}

static RsCursors batch_start(RsThread *thread)
{
    if (!thread->turn)
        thread->turn = rs_alloc(1, sizeof(Turn));
    Turn *turn = thread->turn;
    return (RsCursors){turn->blocks + turn->block_count, turn->accesses + turn->access_count};
}

void rs_turn_begin_batch(RsThread *thread)
{
    if (thread->stream.memory)
        thread->log = batch_start(thread);
}

size_t rs_turn_logged_accesses(RsThread *thread)
{
    return thread->log.access - batch_start(thread).access;
}

void rs_turn_finish(RsThread *thread)
{
    if (!thread->stream.memory)
        return;
    Turn *turn = thread->turn;
    if (turn) {
        for (uint32_t i = 0; i < turn->batch_count; i++)
            rs_scan_wide(&turn->batches[i]);
        turn->block_count = turn->access_count = turn->batch_count = 0;
    }
    rs_memory_collect(thread->stream.memory);
}

static void keep(RsThread *thread, RsBatch batch)
{
    Turn *turn = thread->turn;
    turn->batches[turn->batch_count++] = batch;
    turn->block_count += batch.block_count + 1;
    turn->access_count += batch.access_count;
    if (RS_MAX(turn->block_count, turn->access_count) >= TURN_ENTRIES || turn->batch_count == TURN_BATCHES)
        rs_turn_finish(thread);
}

/* The models run before the region of interest too, so that it starts with warm caches. */
void rs_turn_end_batch(RsThread *thread)
{
    RsStream *stream = &thread->stream;
    if (!stream->memory)
        return;
    RsBatch batch = rs_memory_batch(stream->memory, stream->executed, thread->address);
    if (stream->stage == RS_FINISHED || !rs_batch_close(&batch, batch_start(thread), thread->log))
        return;
    if (are_taken)
        keep(thread, batch);
    else
        rs_scan_wide(&batch);
}

void rs_turn_free(RsThread *thread)
{
    rs_free(thread->turn);
    thread->turn = NULL;
}
