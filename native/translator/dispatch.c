#include "dispatch.h"

#include "code/assists.h"
#include "code/counts.h"
#include "code/hot_code.h"
#include "code/links.h"
#include "code/lookups.h"
#include "code/translate.h"
#include "switch.h"
#include "system/calls.h"
#include "system/processes.h"
#include "system/signals.h"
#include "turns.h"
#include "world.h"

/* So that a thread that is needed elsewhere comes within a millisecond. */
enum { LONGEST_BUDGET = 500000 };

/* Counters have 32 bits. */
#define MOST_UNCOLLECTED (1U << 31)

/* How a thread left translated code. */
typedef struct {
    RsTrap kind;
    uint32_t number, node;
    uint32_t generation;
    RsBlock *block;
} Departure;

static void meet_obstacle(RsThread *thread)
{
    const RsDecoded *decoded = rs_decode_block(thread->address);
    if (decoded->count)
        return;
    if (decoded->obstacle == RS_NOT_EXECUTABLE) {
        rs_raise_fetch_fault(thread, thread->address + decoded->readable_bytes);
    } else if (decoded->obstacle == RS_ILLEGAL) {
        rs_raise_illegal(thread);
    } else {
        RsLocation location = rs_locate(thread->address);
        rs_stop("uses %s, at %#lx in %s", decoded->unsupported, location.address,
                location.module ? location.module->path : "generated code");
    }
}

static bool is_at_node(const Departure *last)
{
    return last->kind == RS_TRAP_SPENT && last->generation == rs_cache.generation;
}

/* Whether there is code at the thread's address. */
static bool advance(RsThread *thread, const Departure *last)
{
    RsStream *stream = &thread->stream;
    if (stream->executed < stream->wake_at && stream->stage != RS_WAITING && !rs_slices_have_moved(stream))
        return true;
    const RsBlock *block = is_at_node(last) ? last->block : rs_block_at(thread->address);
    if (!block)
        return false;
    /* A function's first call always comes this way, to be translated. */
    rs_is_triggered = rs_is_triggered || rs_starts_function(block->location, rs_settings.from_function);
    rs_stream_advance(stream, block);
    return true;
}

/* Makes the edge by which the thread left, if it goes on by that. */
static uint32_t next_node(RsThread *thread, const Departure *last)
{
    const RsStream *stream = &thread->stream;
    bool is_exact = rs_settings.has_memory_detail || stream->wake_at - stream->executed <= 2 * RS_MAX_DEPTH;
    bool may_link =
        last->generation == rs_cache.generation && rs_cache.nodes[last->node].is_exact == is_exact;
    if (may_link && is_at_node(last))
        return last->node;
    if (may_link && last->kind == RS_TRAP_UNLINKED)
        return rs_link(last->number);
    if (may_link && last->kind == RS_TRAP_NEW_TARGET)
        return rs_lookup_add(last->node, thread->address);
    return rs_node_for(thread->address, is_exact);
}

static void set_budget(RsThread *thread, const RsNode *node)
{
    const RsStream *stream = &thread->stream;
    int64_t end = stream->wake_at - (node->is_exact ? 0 : RS_MAX_DEPTH);
    thread->budget_end = RS_MIN(end, stream->executed + LONGEST_BUDGET);
    thread->budget = thread->budget_end - (stream->executed - node->depth);
    thread->withheld = 0;
    thread->repeats_left = stream->memory ? RS_BATCH_ENTRIES : LONGEST_BUDGET;
    if (thread->uncollected > MOST_UNCOLLECTED)
        rs_counts_resolve(thread);
    thread->uncollected += RS_MAX(thread->budget, 0) + thread->repeats_left + 2 * RS_MAX_DEPTH;
}

static void run(RsThread *thread, uint32_t number)
{
    const RsNode *node = &rs_cache.nodes[number];
    set_budget(thread, node);
    thread->balances[number]--;
    thread->resume = (uint64_t)node->code;
    if (thread->stream.memory)
        thread->log = rs_turn_start(&thread->stream);
    rs_world_enter();
    thread->is_armed = true;
    if (thread->signal.number)
        rs_thread_withhold_budget(thread);
    for (;;) {
        rs_unlock();
        rs_enter();
        rs_lock();
        if (thread->trap % RS_TRAP_KINDS != RS_TRAP_ASSIST)
            break;
        rs_assist(thread, thread->trap / RS_TRAP_KINDS);
    }
    thread->is_armed = false;
}

/* Returns the instructions that it completed. */
static uint32_t leave_by(RsThread *thread, const RsExit *exit, uint64_t target)
{
    rs_count_exit(thread, exit, 1);
    thread->address = target;
    return exit->instructions;
}

static uint64_t restore_after_lookup(RsThread *thread)
{
    uint64_t target = thread->registers[RS_RCX];
    thread->registers[RS_RCX] = thread->spills[RS_BORROWED];
    rs_restore_flags(thread);
    return target;
}

static uint32_t leave_changed(RsThread *thread, uint32_t node)
{
    restore_after_lookup(thread);
    rs_unlink_node(node);
    return 0;
}

static uint32_t leave_by_fault(RsThread *thread, uint32_t number)
{
    const RsNode *node = &rs_cache.nodes[number];
    int32_t completed = rs_undo_translation(thread, node, thread->signal.code_address);
    if (completed < 0) {
        rs_drop_signal(thread);
        return leave_changed(thread, number);
    }
    completed += rs_signal_follows_instruction(&thread->signal);
    uint64_t address = rs_block_address(node->block, completed);
    return completed ? leave_by(thread, rs_block_exit(node->block, completed, RS_FAULT, address), address)
                     : 0;
}

/* Brings the thread's address, position and counts up to date. */
static Departure settle(RsThread *thread)
{
    Departure left = {.kind = thread->trap % RS_TRAP_KINDS, .generation = rs_cache.generation};
    left.node = left.number = thread->trap / RS_TRAP_KINDS;
    if (left.kind == RS_TRAP_UNLINKED)
        left.node = rs_cache.links[left.number].from;
    else if (left.kind == RS_TRAP_FAULT)
        left.node = rs_node_holding(thread->signal.code_address);
    const RsNode *node = &rs_cache.nodes[left.node];
    RsBlock *block = left.block = node->block;

    uint32_t completed = 0;
    thread->address = block->start;
    if (left.kind == RS_TRAP_UNLINKED) {
        RsLink *link = &rs_cache.links[left.number];
        completed = leave_by(thread, rs_exit_of(link), link->target);
    } else if (left.kind == RS_TRAP_NEW_TARGET) {
        uint64_t target = restore_after_lookup(thread);
        completed = leave_by(thread, rs_lookup_exit(left.node, target), target);
    } else if (left.kind == RS_TRAP_SYSCALL) {
        uint64_t next = block->start + block->size_bytes;
        completed = leave_by(thread, rs_block_exit(block, block->instructions, RS_SYSCALL, next), next);
    } else if (left.kind == RS_TRAP_CHANGED) {
        completed = leave_changed(thread, left.node);
    } else if (left.kind == RS_TRAP_FAULT) {
        completed = leave_by_fault(thread, left.node);
    }
    thread->balances[left.node]++;
    thread->expected_address = thread->address;
    thread->stream.executed =
        thread->budget_end - thread->budget - thread->withheld + node->depth + completed;
    rs_turn_end_batch(&thread->stream, thread->log, thread->address);
    return left;
}

/* A signal came first, so the block ended before its `syscall`. */
static void take_back_syscall(RsThread *thread, RsBlock *block)
{
    uint64_t next = block->start + block->size_bytes;
    if (thread->expected_address != next)
        return;
    rs_count_exit(thread, rs_block_exit(block, block->instructions, RS_SYSCALL, next), -1);
    if (block->instructions > 1)
        rs_count_exit(thread, rs_block_exit(block, block->instructions - 1, RS_FALL, thread->address), 1);
    thread->stream.executed--;
    thread->expected_address = thread->address;
}

static void call_kernel(RsThread *thread, RsBlock *block)
{
    int64_t result = rs_program_call(thread);
    if (result == RS_CALL_RESTARTS || result == RS_CALL_NOT_STARTED)
        thread->address = rs_block_address(block, block->instructions - 1);
    else if (result != RS_CALL_HAS_NO_RESULT)
        thread->registers[RS_RAX] = result;
    if (result == RS_CALL_NOT_STARTED)
        take_back_syscall(thread, block);
}

void rs_run_thread(void *argument)
{
    RsThread *thread = argument;
    rs_thread_become(thread);
    rs_lock();
    rs_world_yield();
    rs_thread_starting(thread);
    rs_set_signal_mask(thread->inherited_mask);
    for (Departure last = {0};;) {
        if (rs_cache_is_full())
            rs_cache_flush();
        while (thread->signal.number)
            rs_deliver_signal(thread);
        if (thread->address != thread->expected_address) {
            rs_count_diversion(thread, thread->address);
            last = (Departure){0};
        }
        uint32_t node = advance(thread, &last) ? next_node(thread, &last) : 0;
        if (!node) {
            meet_obstacle(thread);
            continue;
        }
        int64_t before = thread->stream.executed;
        run(thread, node);
        last = settle(thread);
        rs_world_leave();
        if (rs_stream_should_give_way(&thread->stream, thread->process->threads)) {
            rs_unlock();
            RS_KERNEL(sched_yield);
            rs_lock();
        }
        rs_world_yield();
        rs_hot_code_review(thread, thread->stream.executed - before);
        if (last.kind == RS_TRAP_SYSCALL)
            call_kernel(thread, last.block);
    }
}
