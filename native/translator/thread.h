/* A thread of the program. Translated code reaches it through gs, which programs on Linux leave alone. */
#ifndef RS_THREAD_H
#define RS_THREAD_H

#include "offsets.h"
#include "process_file.h"
#include "stream.h"
#include "translator.h"

#include <signal.h>

enum { RS_SIGNALS = 64, RS_VECTOR_BYTES = 2688 };
enum { RS_MAX_NODES = 1 << 22, RS_MAX_CHORDS = 1 << 22, RS_EXIT_GROUP = 16 };

/* As the kernel takes it. */
typedef struct {
    uint64_t handler, flags, restorer, mask;
} RsSignalAction;

/* There is one, but for a child of vfork, which shares our memory until it ends or execs. */
typedef struct {
    RsProcessFile file;
    RsSignalAction actions[1 + RS_SIGNALS];
    uint32_t threads, threads_started;
    bool borrows_memory;
} RsProcess;

/* One that the kernel has given us, and that the program is yet to get. Meanwhile others are blocked. */
typedef struct {
    volatile int number; /* or 0 */
    bool is_fault;
    uint64_t mask; /* the program's */
    uint64_t code_address, error, trap, fault_address;
    siginfo_t info;
} RsSignal;

/* What an exec is given. The child of a vfork cannot free that, so it goes with the thread. */
typedef struct {
    RsBuffer arguments, environment, texts;
} RsExecLists;

/* Where translated code keeps a register of the program's while it uses that itself. */
typedef enum { RS_SPILLED_RAX, RS_BORROWED, RS_SPILLED_CURSOR, RS_SPILLED_ADDRESS, RS_SPILLS } RsSpill;

typedef struct RsThread {
    /* The program's state, while the thread is in the translator. */
    uint64_t registers[RS_REGISTERS], flags, fs;
    uint64_t resume; /* in translated code */
    uint64_t own_stack;
    RsSignal signal;

    /* What translated code uses. It leaves once a countdown is at zero or below, and says why in `trap`. */
    _Alignas(64) volatile int32_t budget; /* instructions */
    int32_t repeats_left;
    uint32_t saved_flags, trap;
    uint64_t spills[RS_SPILLS];
    RsCursors log;

    struct RsThread *self, *next;
    RsProcess *process;
    uint64_t address;          /* where the program goes on */
    uint64_t expected_address; /* where its last exit led; 0 before it starts */
    int64_t budget_end;        /* the position, less the node's depth, at which the budget is zero */
    volatile bool is_armed;    /* a signal may withhold the budget */
    volatile int32_t withheld;
    uint64_t uncollected; /* at least the largest counter */
    RsStream stream;
    RsExecLists exec_lists;
    stack_t signal_stack;    /* the program's */
    uint64_t inherited_mask; /* to start with */

    _Alignas(RS_AT_VECTORS) uint8_t vectors[RS_VECTOR_BYTES]; /* as xsave writes them */

    /* See code/counts.h. Only the pages that are written take room. */
    _Alignas(RS_PAGE_BYTES) uint8_t touched_exits[RS_MAX_EXITS / RS_EXIT_GROUP];
    uint32_t chord_counts[RS_MAX_CHORDS], balances[RS_MAX_NODES];
    uint64_t exit_counts[RS_MAX_EXITS];
} RsThread;

/* Of all processes that use this memory. */
extern RsThread *rs_threads;

/* With the registers of `parent`, if there is one. */
RsThread *rs_thread_new(RsProcess *process, const RsThread *parent);

/* The top of its stack in the translator. */
void *rs_thread_stack(RsThread *thread);

/* Makes the caller that thread. Signals must be blocked. */
void rs_thread_become(RsThread *thread);

/* Each takes the thread off the list. The second releases the lock, and is for the caller's own. */
void rs_thread_free(RsThread *thread);
_Noreturn void rs_thread_exit(RsThread *thread, int status);

/* In the child of a fork, whose counts so far are its parent's. */
void rs_thread_restart(RsThread *thread);

/* The state that a program and a signal handler start with. */
void rs_thread_reset_vectors(RsThread *thread);

/* Makes translated code leave soon. */
static inline void rs_thread_withhold_budget(RsThread *thread)
{
    if (thread->is_armed)
        __atomic_fetch_add(&thread->withheld, __atomic_exchange_n(&thread->budget, 0, __ATOMIC_RELAXED),
                           __ATOMIC_RELAXED);
}

static inline RsThread *rs_this_thread(void)
{
    return *(RsThread * __seg_gs *)offsetof(RsThread, self);
}

#endif
