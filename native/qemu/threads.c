/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "threads.h"

#include "endings.h"
#include "sites.h"
#include "table.h"
#include "turns.h"

enum { LONGEST_STRETCH = 500000, COUNT_BITS = 16, WAYS = 2, MISSES_FOR_A_CHANGE = 61 };
#define NO_BLOCK UINT32_MAX

/* The commonest blocks to come before one. Its own id finds them, so no load waits for another. */
typedef struct {
    uint32_t from[WAYS], exits[WAYS];
    uint64_t counts[WAYS];
} Arrivals;

/* Two blocks in a row, and the exit by which the first leads to the second. */
typedef struct {
    uint32_t from, to, exit;
} Edge;

typedef struct {
    uint32_t last; /* the block that is running, by its id; NO_BLOCK before the first */
    uint32_t misses;
    Arrivals *arrivals; /* by block */
    uint64_t *counts;   /* by exit, of all other edges */
    Edge *edges;        /* from 1 */
    size_t edge_capacity;
    RsTable known_edges;
    RsCursors log;
    const RsAccess *batch_start;
    RsStream stream;
} Thread;

/* An instruction's load and its store. Only a run tells their sizes, so they are described then. */
typedef struct {
    uint64_t address;
    uint64_t sites[2]; /* a QemuAccess, above the site's offset */
} Accessor;

static Thread *threads[RS_MOST_CPUS];
static uint32_t threads_started, newest_block;

static uint32_t count(Thread *thread, RsBlock *block, RsExitKind kind, uint64_t target)
{
    uint32_t exit = rs_exit_intern(block, block ? block->instructions : 0, kind, target)->id;
    thread->counts[exit]++;
    return exit;
}

/* Counts the way from the last block to `next`, which may be 0. Returns the exit, or 0 if the kernel stepped
 * in. QEMU does not say where a branch before a signal went, so it is taken to have fallen through. */
static uint32_t count_way_to(Thread *thread, uint64_t next)
{
    if (thread->last != NO_BLOCK) {
        RsBlock *block = rs_blocks[thread->last];
        RsBlockEnd end = rs_end_of(block);
        uint64_t after = block->start + block->size_bytes;
        if (end.kind == RS_TAKEN && next != end.target)
            end = (RsBlockEnd){RS_NOT_TAKEN, after};
        if (!end.target)
            end.target = next ? next : after;
        uint32_t exit = count(thread, block, end.kind, end.target);
        if (end.target == next)
            return exit;
        count(thread, NULL, RS_DEPART, end.target);
    }
    if (next)
        count(thread, NULL, RS_ARRIVE, next);
    return 0;
}

static void empty_way(Thread *thread, Arrivals *arrivals, int way)
{
    thread->counts[arrivals->exits[way]] += arrivals->counts[way];
    arrivals->counts[way] = 0;
}

typedef struct {
    const Edge *edges;
    uint32_t from, to;
} Wanted;

static bool is_edge(uint32_t number, const void *key)
{
    const Wanted *wanted = key;
    return wanted->edges[number].from == wanted->from && wanted->edges[number].to == wanted->to;
}

/* Now and then it takes the place of the one that has come less often. */
static void count_other_edge(Thread *thread, uint32_t block)
{
    uint64_t key = (uint64_t)thread->last << 32 | block;
    Wanted wanted = {thread->edges, thread->last, block};
    uint32_t number = rs_table_find(&thread->known_edges, key, is_edge, &wanted);
    if (!number) {
        rs_lock();
        uint32_t exit = count_way_to(thread, rs_blocks[block]->start);
        rs_unlock();
        if (exit) {
            number = thread->known_edges.count + 1;
            thread->edges = rs_grow(thread->edges, &thread->edge_capacity, number + 1, sizeof(Edge));
            thread->edges[number] = (Edge){thread->last, block, exit};
            rs_table_add(&thread->known_edges, key, number);
        }
        return;
    }
    thread->counts[thread->edges[number].exit]++;
    if (++thread->misses % MISSES_FOR_A_CHANGE)
        return;
    Arrivals *arrivals = &thread->arrivals[block];
    int way = arrivals->counts[1] < arrivals->counts[0];
    empty_way(thread, arrivals, way);
    arrivals->from[way] = thread->last;
    arrivals->exits[way] = thread->edges[number].exit;
}

void rs_stream_collect(RsStream *stream)
{
    static RsTally fresh;
    Thread *thread = (Thread *)((uint8_t *)stream - offsetof(Thread, stream));
    fresh.size = 0;
    for (uint32_t block = 1; block <= newest_block; block++) {
        for (int way = 0; way < WAYS; way++) {
            if (thread->arrivals[block].counts[way])
                empty_way(thread, &thread->arrivals[block], way);
        }
    }
    for (uint32_t exit = 1; exit <= rs_exit_count; exit++) {
        if (thread->counts[exit]) {
            rs_tally_append(&fresh, (RsCount){exit, thread->counts[exit]});
            thread->counts[exit] = 0;
        }
    }
    rs_tally_merge(&stream->tally, &fresh);
    rs_turn_finish(stream);
}

static void start_batch(Thread *thread)
{
    if (thread->stream.memory) {
        thread->log = rs_turn_start(&thread->stream);
        thread->batch_start = thread->log.access;
    }
}

static __attribute__((noinline)) void advance(Thread *thread, uint32_t id)
{
    RsStream *stream = &thread->stream;
    rs_lock();
    rs_turn_end_batch(stream, thread->log, rs_blocks[id]->start);
    rs_stream_advance(stream, rs_blocks[id]);
    stream->wake_at = RS_MIN(stream->wake_at, stream->executed + LONGEST_STRETCH);
    start_batch(thread);
    bool gives_way = rs_stream_should_give_way(stream, threads_started);
    rs_unlock();
    if (gives_way)
        RS_KERNEL(sched_yield);
}

static __attribute__((noinline)) Thread *start_thread(unsigned cpu)
{
    rs_lock();
    Thread *thread = threads[cpu] = rs_alloc(1, sizeof *thread);
    thread->counts = rs_reserve(RS_MAX_EXITS * sizeof *thread->counts);
    thread->arrivals = rs_reserve(RS_MAX_BLOCKS * sizeof(Arrivals));
    thread->last = NO_BLOCK;
    rs_stream_init(&thread->stream, ++threads_started);
    start_batch(thread);
    rs_unlock();
    return thread;
}

RS_INLINE bool counts_usual_edge(Thread *thread, uint32_t block)
{
    Arrivals *arrivals = &thread->arrivals[block];
    if (RS_LIKELY(arrivals->from[0] == thread->last))
        arrivals->counts[0]++;
    else if (RS_LIKELY(arrivals->from[1] == thread->last))
        arrivals->counts[1]++;
    else
        return false;
    return true;
}

/* `word` is the block's id, above its instructions. */
RS_INLINE void begin_block(Thread *thread, uint64_t word)
{
    thread->last = word >> COUNT_BITS;
    thread->stream.executed += (uint16_t)word;
}

static __attribute__((noinline)) void enter_slowly(unsigned cpu, uint64_t word)
{
    Thread *thread = threads[cpu] ? threads[cpu] : start_thread(cpu);
    if (!counts_usual_edge(thread, word >> COUNT_BITS))
        count_other_edge(thread, word >> COUNT_BITS);
    if (thread->stream.executed >= thread->stream.wake_at)
        advance(thread, word >> COUNT_BITS);
    begin_block(thread, word);
}

/* The usual case is apart from the others, so that it saves no registers. */
static void on_block(unsigned cpu, void *data)
{
    Thread *thread = threads[cpu];
    uint64_t word = (uint64_t)data;
    if (RS_LIKELY(thread && thread->stream.executed < thread->stream.wake_at) &&
        counts_usual_edge(thread, word >> COUNT_BITS))
        begin_block(thread, word);
    else
        enter_slowly(cpu, word);
}

static void on_logged_block(unsigned cpu, void *word)
{
    on_block(cpu, word);
    *threads[cpu]->log.block++ = ((uint64_t)word >> COUNT_BITS) * sizeof(RsShape);
}

static void on_first_function(unsigned cpu, void *word)
{
    if (!rs_is_triggered && threads[cpu])
        threads[cpu]->stream.wake_at = 0;
    rs_is_triggered = true;
    (rs_settings.has_memory_detail ? on_logged_block : on_block)(cpu, word);
}

static __attribute__((noinline)) uint64_t site_of(Accessor *accessor, QemuAccess access)
{
    bool stores = qemu_plugin_mem_is_store(access);
    rs_lock();
    uint32_t site =
        rs_describe_access(accessor->address, stores, 1 << qemu_plugin_mem_size_shift(access), stores);
    rs_unlock();
    return accessor->sites[stores] = (uint64_t)access << 32 | site;
}

static void on_access(unsigned cpu, QemuAccess access, uint64_t address, void *data)
{
    Thread *thread = threads[cpu];
    Accessor *accessor = data;
    if (RS_UNLIKELY(!thread || thread->last == NO_BLOCK))
        return;
    uint64_t site = accessor->sites[accessor->sites[0] >> 32 != access];
    if (RS_UNLIKELY(site >> 32 != access))
        site = site_of(accessor, access);
    *thread->log.access++ = (RsAccess){address, (uint32_t)site};
    /* A vector instruction makes an access for each element. */
    if (RS_UNLIKELY(thread->log.access - thread->batch_start > RS_BATCH_ENTRIES)) {
        thread->stream.wake_at = 0;
        if (thread->log.access - thread->batch_start == RS_MAX_BATCH_ACCESSES)
            rs_stop("makes over %d accesses in one block", RS_MAX_BATCH_ACCESSES - RS_BATCH_ENTRIES);
    }
}

static void instrument_accesses(const RsTranslated *translated, RsBlock *block)
{
    RsBlockEnd end = rs_end_of(block);
    bool is_indirect = end.kind == RS_INDIRECT_JUMP || end.kind == RS_INDIRECT_CALL;
    RsEnding ending = is_indirect ? RS_ENDS_INDIRECTLY : RS_ENDS_PREDICTABLY;
    rs_describe_block(block, end.kind == RS_TAKEN ? RS_ENDS_CONDITIONALLY : ending, false);
    Accessor *accessors = rs_alloc_for_good(block->instructions * sizeof *accessors);
    for (uint64_t i = 0, address = block->start; i < block->instructions; address += block->lengths[i++]) {
        accessors[i].address = address;
        qemu_plugin_register_vcpu_mem_cb(qemu_plugin_tb_get_insn(translated->qemu, i), on_access,
                                         QEMU_READS_NO_REGISTERS, QEMU_LOADS_AND_STORES, &accessors[i]);
    }
}

void rs_instrument(const RsTranslated *translated)
{
    RsBlock *block =
        rs_block_intern(translated->start, translated->code, translated->lengths, translated->instructions);
    newest_block = RS_MAX(newest_block, block->id);
    QemuOnCode *callback = rs_settings.has_memory_detail ? on_logged_block : on_block;
    if (!rs_is_triggered && rs_starts_function(block->location, rs_settings.from_function))
        callback = on_first_function;
    uint64_t word = (uint64_t)block->id << COUNT_BITS | block->instructions;
    qemu_plugin_register_vcpu_tb_exec_cb(translated->qemu, callback, QEMU_READS_NO_REGISTERS, (void *)word);
    if (rs_settings.has_memory_detail)
        instrument_accesses(translated, block);
}

void rs_thread_resume(unsigned cpu)
{
    if (threads[cpu] && rs_slices_have_moved(&threads[cpu]->stream))
        threads[cpu]->stream.wake_at = 0;
}

void rs_thread_finish_turn(unsigned cpu)
{
    Thread *thread = threads[cpu];
    if (!thread || thread->last == NO_BLOCK)
        return;
    const RsBlock *block = rs_blocks[thread->last];
    rs_turn_end_batch(&thread->stream, thread->log, block->start + block->size_bytes);
    rs_turn_finish(&thread->stream);
    start_batch(thread);
}

void rs_thread_write(unsigned cpu)
{
    Thread *thread = threads[cpu];
    if (!thread)
        return;
    rs_thread_finish_turn(cpu);
    count_way_to(thread, 0);
    thread->last = NO_BLOCK;
    rs_stream_write(&thread->stream);
}

void rs_thread_forget(unsigned cpu)
{
    Thread *thread = threads[cpu];
    if (!thread)
        return;
    rs_stream_deinit(&thread->stream);
    RS_KERNEL(munmap, thread->counts, RS_MAX_EXITS * sizeof *thread->counts);
    RS_KERNEL(munmap, thread->arrivals, RS_MAX_BLOCKS * sizeof(Arrivals));
    rs_free(thread->edges);
    rs_free(thread->known_edges.slots);
    rs_free(thread);
    threads[cpu] = NULL;
}

void rs_threads_write(void)
{
    for (unsigned cpu = 0; cpu < RS_MOST_CPUS; cpu++)
        rs_thread_write(cpu);
}

void rs_threads_forget(void)
{
    for (unsigned cpu = 0; cpu < RS_MOST_CPUS; cpu++)
        rs_thread_forget(cpu);
    threads_started = 0;
}
