/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "streams.h"

#include "counters.h"
#include "memory.h"
#include "queue.h"

#include "pub_tool_machine.h"
#include "pub_tool_threadstate.h"

/* How far into an interval to look for a marker in code that is the same on every CPU. */
enum { MARKER_SEARCH_INSTRUCTIONS = 20000 };

/* Collecting the counters is how shortcuts are found, so it must not wait for a long interval's end. */
enum { COLLECTION_INSTRUCTIONS = 12000000 };

typedef enum { WAITING, SKIPPING, RECORDING, FINISHED } Stage;

typedef struct {
    UInt thread;
    Stage stage;
    Long executed;             /* as of the last pause or checkpoint */
    Long wake_at;              /* where the budget runs out */
    Long part_start, part_end; /* of the interval, or of what is skipped */
    Long region_end;
    ULong interval;
    RsTally tally;
    Long collected_at;
    RsMemory *memory; /* or NULL */
    const RsBlock *marker;
    Bool marker_is_portable;
    Long marker_offset;
    Addr next_address; /* where it goes on unless the kernel steps in; 0 before it starts */
} Stream;

static Stream **streams; /* by Valgrind's thread id, which is reused */
static Stream *counted;  /* whose executions are in the counters */
static Bool running, triggered;
static UInt threads_started;

void rs_streams_init(void)
{
    streams = rs_alloc(VG_N_THREADS, sizeof *streams);
    triggered = !rs_options.from_function;
}

static void collect(Stream *stream)
{
    rs_counters_collect(&stream->tally);
    if (stream->memory) {
        rs_queue_finish();
        rs_memory_collect(stream->memory);
    }
    stream->collected_at = stream->executed;
}

static void write_part(Stream *stream)
{
    static RsBuffer payload;
    if (stream == counted)
        collect(stream);
    if (stream->stage == FINISHED || stream->executed == stream->part_start)
        return;

    const RsTally *tally = &stream->tally;
    ULong repeats = 0;
    for (SizeT i = 0; i < tally->size; i++) {
        RsExit *exit = rs_exits[tally->counts[i].exit];
        rs_define_exit(exit);
        repeats += exit->kind == RS_REPEAT ? tally->counts[i].count : 0;
    }
    rs_queue_definitions();

    Bool is_interval = stream->stage == RECORDING;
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
    rs_put_number(&payload, tally->size);
    for (SizeT i = 0; i < tally->size; i++) {
        rs_put_number(&payload, tally->counts[i].exit - (i ? tally->counts[i - 1].exit : 0));
        rs_put_number(&payload, tally->counts[i].count);
    }
    rs_output_chunk(is_interval ? "INTV" : "SKIP", &payload);
    rs_output_flush();
}

/* Each interval is due a whole length after the last was due, so the excess carries over. */
static void next_part(Stream *stream)
{
    write_part(stream);
    if (stream->memory)
        rs_memory_begin(stream->memory, stream->part_end);
    if (stream->stage == RECORDING) {
        stream->interval++;
    } else {
        stream->stage = RECORDING;
        stream->region_end =
            rs_options.length_instructions ? stream->part_end + rs_options.length_instructions : RS_NEVER;
    }
    if (stream->executed >= stream->region_end) {
        stream->stage = FINISHED;
        stream->part_end = RS_NEVER;
    } else {
        stream->part_end = VG_MIN(stream->part_end + rs_options.interval_instructions, stream->region_end);
    }
    stream->part_start = stream->executed;
    stream->marker = NULL;
    if (stream->executed) /* else the thread's arrival belongs to its first interval */
        stream->tally.size = 0;
}

/* Brings the stream up to date as it enters `block`, and says when to call again. */
static void advance(Stream *stream, const RsBlock *block)
{
    if (stream->stage == WAITING && triggered) {
        stream->stage = SKIPPING;
        stream->part_end = stream->executed + rs_options.skip_instructions;
    }
    Bool is_empty = stream->stage == RECORDING && stream->executed == stream->part_start;
    if (stream->executed >= stream->part_end && !is_empty)
        next_part(stream);
    stream->wake_at = stream->part_end;
    if (stream->memory)
        stream->wake_at = VG_MIN(stream->wake_at, rs_memory_due(stream->memory));

    if (stream->stage != RECORDING)
        return;
    Long offset = stream->executed - stream->part_start;
    if (!stream->marker || (!stream->marker_is_portable && !rs_depends_on_cpu(block->location))) {
        stream->marker = block;
        stream->marker_is_portable = !rs_depends_on_cpu(block->location);
        stream->marker_offset = offset;
    }
    if (!stream->marker_is_portable && offset < MARKER_SEARCH_INSTRUCTIONS)
        stream->wake_at = stream->executed;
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
    if (!stream->memory)
        return;
    RsBatch batch = rs_memory_batch(stream->memory, stream->executed, next_address);
    if (stream->stage != FINISHED)
        rs_queue_add(end, batch);
}

void rs_stream_checkpoint(void)
{
    ThreadId tid = VG_(get_running_tid)();
    Stream *stream = streams[tid];
    RsShadow shadow = read_shadow(tid);
    const RsBlock *block = rs_blocks[shadow.position >> 8];
    stream->executed = stream->wake_at - shadow.budget - block->instructions;
    run_models(stream, shadow.log, block->start);
    advance(stream, block);
    shadow.log = rs_queue_start();
    shadow.budget = stream->wake_at - stream->executed - block->instructions;
    write_shadow(tid, shadow);
}

void rs_streams_trigger(void)
{
    if (!triggered) {
        triggered = True;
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
        stream->thread = ++threads_started;
        stream->part_end = RS_NEVER;
        stream->memory =
            rs_options.has_memory_detail ? rs_memory_new(rs_options.interval_instructions) : NULL;
    }
    take_counters(stream);
    if (stream->stage == WAITING && triggered)
        stream->wake_at = stream->executed;

    Addr address = VG_(get_IP)(tid);
    if (address != stream->next_address) {
        count_kernel_transfer(RS_DEPART, stream->next_address);
        count_kernel_transfer(RS_ARRIVE, address);
    }
    /* Never trust the shadow's old value: returning from a signal handler restores it. */
    write_shadow(tid, (RsShadow){.budget = stream->wake_at - stream->executed, .log = rs_queue_start()});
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
    stream->executed -= block->instructions - completed;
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
    stream->executed = stream->wake_at - shadow.budget;
    stream->next_address = VG_(get_IP)(tid);
    if (shadow.position & 0xff)
        abandon_block(stream, shadow.position);
    run_models(stream, shadow.log, stream->next_address);
    if (stream->executed - stream->collected_at > COLLECTION_INSTRUCTIONS)
        collect(stream);
}

static void discard(ThreadId tid)
{
    Stream *stream = streams[tid];
    if (stream == counted) {
        collect(stream);
        counted = NULL;
    }
    if (stream->memory)
        rs_memory_free(stream->memory);
    VG_(free)(stream->tally.counts);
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
    write_part(stream);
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
        write_part(stream);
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
