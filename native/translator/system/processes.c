#include "processes.h"

#include "chance_notes.h"
#include "code/counts.h"
#include "dispatch.h"
#include "loader.h"
#include "signals.h"
#include "switch.h"
#include "turns.h"
#include "world.h"

#include <linux/sched.h>

enum { SHARED_BY_THREADS = CLONE_VM | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD };

static uint32_t vfork_children;

static void start_as_child(RsThread *child, uint64_t flags, uint64_t stack, uint64_t fs)
{
    child->registers[RS_RAX] = 0;
    if (stack)
        child->registers[RS_RSP] = stack;
    if (flags & CLONE_SETTLS)
        child->fs = fs;
}

/* The lock is released meanwhile, since the parent of a vfork waits in this call. */
static int64_t clone_into(RsThread *child, uint64_t flags, uint64_t parent_tid, uint64_t child_tid)
{
    rs_unlock();
    int64_t result =
        rs_clone(flags & ~CLONE_SETTLS, rs_thread_stack(child), parent_tid, child_tid, rs_run_thread, child);
    rs_lock();
    return result;
}

/* Until it runs, the child of a vfork has its parent's journal, and no file. */
static RsProcess *new_borrower(const RsProcess *parent)
{
    RsProcess *process = rs_alloc(1, sizeof *process);
    process->file.journal = parent->file.journal;
    process->file.fd = parent->file.fd;
    process->borrows_memory = true;
    memcpy(process->actions, parent->actions, sizeof process->actions);
    return process;
}

static void start_file(RsProcess *process)
{
    rs_file_close(&process->file);
    rs_file_start(&process->file, process->file.journal, rs_program.command, true);
}

void rs_thread_starting(RsThread *thread)
{
    if (thread->process->borrows_memory)
        start_file(thread->process);
}

static int64_t share_memory(RsThread *thread, uint64_t flags, const uint64_t *arguments, uint64_t mask)
{
    bool is_thread = flags & CLONE_THREAD;
    rs_turn_finish(&thread->stream);
    if (is_thread)
        rs_turns_are_taken(true);
    RsProcess *process = is_thread ? thread->process : new_borrower(thread->process);
    RsThread *child = rs_thread_new(process, thread);
    start_as_child(child, flags, arguments[0], arguments[3]);
    child->inherited_mask = mask;
    if (!is_thread)
        child->signal_stack = thread->signal_stack;
    vfork_children += !is_thread;
    int64_t result = clone_into(child, flags, arguments[1], arguments[2]);
    /* The child of a vfork may have been killed in translated code. */
    if (!is_thread && child->is_armed)
        rs_world_leave();
    if (!is_thread || result < 0)
        rs_thread_free(child);
    if (!is_thread) {
        rs_chance_notes_forget(&process->file);
        rs_free(process);
        vfork_children--;
        rs_announce();
    }
    rs_world_yield();
    return result;
}

static int64_t fork_process(RsThread *thread, uint64_t flags, const uint64_t *arguments)
{
    rs_turn_finish(&thread->stream);
    int64_t result = RS_KERNEL(clone, flags & ~CLONE_SETTLS, 0, arguments[1], arguments[2]);
    if (result)
        return result;
    rs_world_forget();
    rs_turns_are_taken(false);
    vfork_children = 0;
    while (rs_threads != thread || thread->next)
        rs_thread_free(rs_threads == thread ? thread->next : rs_threads);
    thread->process->borrows_memory = false;
    rs_thread_restart(thread);
    start_as_child(thread, flags, arguments[0], arguments[3]);
    start_file(thread->process);
    return 0;
}

int64_t rs_program_clone(RsThread *thread, uint64_t flags, uint64_t stack, uint64_t parent_tid,
                         uint64_t child_tid, uint64_t fs)
{
    const uint64_t arguments[] = {stack, parent_tid, child_tid, fs}, shared = flags & SHARED_BY_THREADS;
    bool is_thread = shared == SHARED_BY_THREADS && !thread->process->borrows_memory;
    bool is_vfork = shared == CLONE_VM && flags & CLONE_VFORK;
    if (!is_thread && !is_vfork && (shared || flags & CLONE_VFORK))
        rs_stop("called clone with the flags %#lx, which start neither a thread nor a process as usual",
                flags);
    uint64_t mask;
    if (!rs_hold_signals(thread, &mask))
        return RS_CALL_NOT_STARTED;
    int64_t result =
        shared ? share_memory(thread, flags, arguments, mask) : fork_process(thread, flags, arguments);
    if (result > 0 && !is_thread)
        rs_journal_fork(&rs_file->journal);
    rs_set_signal_mask(mask);
    return result;
}

static void write_tail(RsThread *thread)
{
    rs_count_diversion(thread, 0);
    rs_stream_write(&thread->stream);
}

void rs_finish_process(RsThread *thread, RsProcessEnd how)
{
    RsProcess *process = thread->process;
    /* A child of vfork needs the lock, which this process is about to keep for good. */
    while (!process->borrows_memory) {
        while (vfork_children)
            rs_wait();
        rs_world_stop();
        if (!vfork_children)
            break;
    }
    for (RsThread *each = rs_threads; each; each = each->next) {
        if (each->process == process)
            write_tail(each);
    }
    rs_file_end(how);
    if (process->borrows_memory)
        rs_unlock();
}

void rs_go_on(RsThread *thread, int error)
{
    if (thread->process->borrows_memory) {
        rs_lock();
        rs_world_yield();
    }
    rs_output_event("MORE", error);
}

void rs_exit_process(RsThread *thread, int status)
{
    rs_finish_process(thread, RS_ENDED_BY_EXIT);
    for (;;)
        RS_KERNEL(exit_group, status);
}

void rs_exit_thread(RsThread *thread, int status)
{
    if (thread->process->threads == 1)
        rs_exit_process(thread, status);
    write_tail(thread);
    rs_thread_exit(thread, status);
}

void rs_die(RsThread *thread, int signal)
{
    rs_finish_process(thread, RS_ENDED_BY_EXIT);
    RsSignalAction fatal = {.handler = (uint64_t)SIG_DFL};
    RS_KERNEL(rt_sigaction, signal, &fatal, NULL, sizeof fatal.mask);
    rs_set_signal_mask(~RS_SIGNAL_BIT(signal));
    int64_t id = RS_KERNEL(gettid);
    RS_KERNEL(tkill, id, signal);
    for (;;)
        RS_KERNEL(exit_group, 128 + signal);
}
