#include "thread.h"

#include "switch.h"
#include "world.h"

#include <sys/mman.h>

_Static_assert(offsetof(RsThread, registers) == RS_AT_REGISTERS && offsetof(RsThread, flags) == RS_AT_FLAGS &&
                   offsetof(RsThread, fs) == RS_AT_FS && offsetof(RsThread, resume) == RS_AT_RESUME &&
                   offsetof(RsThread, own_stack) == RS_AT_OWN_STACK &&
                   offsetof(RsThread, signal.number) == RS_AT_SIGNAL &&
                   offsetof(RsThread, vectors) == RS_AT_VECTORS,
               "offsets.h is out of date");

enum { AT_MXCSR = 24, FIRST_MXCSR = 0x1f80 };

typedef struct {
    uint8_t stack[1 << 20], signal_stack[1 << 16];
    RsThread thread;
} Area;

RsThread *rs_threads;
uint64_t rs_own_fs;

static Area *area_of(RsThread *thread)
{
    return (Area *)((uint8_t *)thread - offsetof(Area, thread));
}

void rs_thread_reset_vectors(RsThread *thread)
{
    memset(thread->vectors, 0, sizeof thread->vectors);
    memcpy(thread->vectors + AT_MXCSR, &(uint32_t){FIRST_MXCSR}, sizeof(uint32_t));
}

static void start_stream(RsThread *thread)
{
    thread->process->threads++;
    rs_stream_init(&thread->stream, ++thread->process->threads_started);
}

RsThread *rs_thread_new(RsProcess *process, const RsThread *parent)
{
    Area *area = rs_reserve(sizeof *area);
    RS_KERNEL(madvise, area, sizeof *area, MADV_NOHUGEPAGE);
    RsThread *thread = &area->thread;
    thread->self = thread;
    thread->process = process;
    thread->signal_stack.ss_flags = SS_DISABLE;
    rs_thread_reset_vectors(thread);
    if (parent) {
        memcpy(thread->registers, parent->registers, sizeof thread->registers);
        memcpy(thread->vectors, parent->vectors, sizeof thread->vectors);
        thread->flags = parent->flags;
        thread->fs = parent->fs;
        thread->address = parent->address;
    }
    start_stream(thread);
    thread->next = rs_threads;
    return rs_threads = thread;
}

void *rs_thread_stack(RsThread *thread)
{
    return area_of(thread)->signal_stack;
}

void rs_thread_become(RsThread *thread)
{
    Area *area = area_of(thread);
    stack_t stack = {.ss_sp = area->signal_stack, .ss_size = sizeof area->signal_stack};
    __builtin_ia32_wrgsbase64((uint64_t)thread);
    RS_KERNEL(sigaltstack, &stack);
}

static void end_stream(RsThread *thread)
{
    thread->process->threads--;
    rs_stream_deinit(&thread->stream);
}

static void retire(RsThread *thread)
{
    RsThread **place = &rs_threads;
    while (*place != thread)
        place = &(*place)->next;
    *place = thread->next;
    rs_free(thread->exec_lists.arguments.bytes);
    rs_free(thread->exec_lists.environment.bytes);
    rs_free(thread->exec_lists.texts.bytes);
    end_stream(thread);
}

void rs_thread_free(RsThread *thread)
{
    retire(thread);
    RS_KERNEL(munmap, area_of(thread), sizeof(Area));
}

void rs_thread_exit(RsThread *thread, int status)
{
    retire(thread);
    rs_unlock();
    rs_unmap_and_exit(area_of(thread), sizeof(Area), status);
}

void rs_thread_restart(RsThread *thread)
{
    end_stream(thread);
    RS_KERNEL(madvise, thread->touched_exits, sizeof *thread - offsetof(RsThread, touched_exits),
              MADV_DONTNEED);
    thread->expected_address = 0;
    thread->process->threads_started = 0;
    start_stream(thread);
}
