/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "streams.h"

#include "counters.h"
#include "queue.h"

#include "pub_tool_machine.h"
#include "pub_tool_threadstate.h"

/* Collecting the counters is how shortcuts are found, so it must not wait for a long interval's end. */
enum { COLLECTION_INSTRUCTIONS = 12000000 };

typedef struct {
    RsStream shared;
    Long collected_at;
    Addr next_address; /* where it goes on unless the kernel steps in; 0 before it starts */
} Stream;

static Stream **streams; /* by Valgrind's thread id, which is reused */
static Stream *counted;  /* whose executions are in the counters */
static Bool running;
static UInt threads_started;

void rs_streams_init(void)
{
    streams = rs_alloc(VG_N_THREADS, sizeof *streams);
    rs_is_triggered = !rs_settings.from_function;
}

static void collect(Stream *stream)
{
    rs_counters_collect(&stream->shared.tally);
    if (stream->shared.memory) {
        rs_queue_finish();
        rs_memory_collect(stream->shared.memory);
    }
    stream->collected_at = stream->shared.executed;
}

void rs_stream_collect(RsStream *stream)
{
    if (counted && stream == &counted->shared)
        collect(counted);
}

static RsShadow read_shadow(ThreadId tid)
{
    RsShadow shadow;
    VG_(get_shadow_regs_area)(tid, (UChar *)&shadow, 1, 0, sizeof shadow);
    return shadow;
}

static void write_shadow(ThreadId tid, RsShadow shadow)
{
    VG_(set_shadow_regs_area)(tid, 1, 0, sizeof shadow, (const UChar *)&shadow);
}

/* The models run before the region of interest too, so that it starts with warm caches. */
static void run_models(Stream *stream, RsCursors end, Addr next_address)
{
    if (!stream->shared.memory)
        return;
    RsBatch batch = rs_memory_batch(stream->shared.memory, stream->shared.executed, next_address);
    if (stream->shared.stage != RS_FINISHED)
        rs_queue_add(end, batch);
}

void rs_stream_checkpoint(void)
{
    ThreadId tid = VG_(get_running_tid)();
    Stream *stream = streams[tid];
    RsShadow shadow = read_shadow(tid);
    const RsBlock *block = rs_blocks[shadow.position >> 8];
    stream->shared.executed = stream->shared.wake_at - shadow.budget - block->instructions;
    run_models(stream, shadow.log, block->start);
    rs_stream_advance(&stream->shared, block);
    shadow.log = rs_queue_start();
    shadow.budget = stream->shared.wake_at - stream->shared.executed - block->instructions;
    write_shadow(tid, shadow);
}

void rs_streams_trigger(void)
{
    if (!rs_is_triggered) {
        rs_is_triggered = True;
        rs_stream_checkpoint();
    }
}

static void take_counters(Stream *stream)
{
    if (counted && counted != stream)
        collect(counted);
    counted = stream;
}

static void count_kernel_transfer(RsExitKind kind, Addr address)
{
    if (address)
        rs_count(rs_exit_intern(NULL, 0, kind, address)->id);
}

void rs_stream_resume(ThreadId tid)
{
    Stream *stream = streams[tid];
    if (!stream) {
        stream = streams[tid] = rs_alloc(1, sizeof *stream);
        rs_stream_init(&stream->shared, ++threads_started);
    }
    take_counters(stream);
    if ((stream->shared.stage == RS_WAITING && rs_is_triggered) || rs_slices_have_moved(&stream->shared))
        stream->shared.wake_at = stream->shared.executed;

    Addr address = VG_(get_IP)(tid);
    if (address != stream->next_address) {
        count_kernel_transfer(RS_DEPART, stream->next_address);
        count_kernel_transfer(RS_ARRIVE, address);
    }
    /* Never trust the shadow's old value: returning from a signal handler restores it. */
    write_shadow(
        tid, (RsShadow){.budget = stream->shared.wake_at - stream->shared.executed, .log = rs_queue_start()});
    running = True;
}

/* The block paid for all of its instructions, but only those before the fault ran. */
static void abandon_block(Stream *stream, ULong position)
{
    RsBlock *block = rs_blocks[position >> 8];
    UInt completed = (position & 0xff) - 1;
    while (completed < block->instructions && rs_block_address(block, completed) < stream->next_address)
        completed++;
    stream->next_address = rs_block_address(block, completed);
    stream->shared.executed -= block->instructions - completed;
    if (completed)
        rs_count(rs_exit_intern(block, completed, RS_FAULT, stream->next_address)->id);
}

void rs_stream_pause(ThreadId tid)
{
    if (!running)
        return;
    running = False;
    Stream *stream = streams[tid];
    RsShadow shadow = read_shadow(tid);
    stream->shared.executed = stream->shared.wake_at - shadow.budget;
    stream->next_address = VG_(get_IP)(tid);
    if (shadow.position & 0xff)
        abandon_block(stream, shadow.position);
    run_models(stream, shadow.log, stream->next_address);
    if (stream->shared.executed - stream->collected_at > COLLECTION_INSTRUCTIONS)
        collect(stream);
}

static void discard(ThreadId tid)
{
    Stream *stream = streams[tid];
    if (stream == counted) {
        collect(stream);
        counted = NULL;
    }
    rs_stream_deinit(&stream->shared);
    VG_(free)(stream);
    streams[tid] = NULL;
}

void rs_stream_end(ThreadId tid)
{
    Stream *stream = streams[tid];
    if (!stream)
        return;
    take_counters(stream);
    count_kernel_transfer(RS_DEPART, stream->next_address);
    rs_stream_write(&stream->shared);
    discard(tid);
}

void rs_streams_write_tails(void)
{
    for (ThreadId tid = 0; tid < VG_N_THREADS; tid++) {
        Stream *stream = streams[tid];
        if (!stream)
            continue;
        take_counters(stream);
        count_kernel_transfer(RS_DEPART, stream->next_address);
        stream->next_address = 0;
        rs_stream_write(&stream->shared);
    }
}

void rs_streams_forget(void)
{
    for (ThreadId tid = 0; tid < VG_N_THREADS; tid++) {
        if (streams[tid])
            discard(tid);
    }
    threads_started = 0;
}
