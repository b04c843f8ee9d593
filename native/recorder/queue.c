/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "queue.h"

#include "arch.h"

#include "pub_tool_libcsignal.h"
#include "pub_tool_vkiscnums.h"

/* A segment is handed over once it has this many blocks or accesses, or all its batches. */
enum { SEGMENTS = 4, SEGMENT_ENTRIES = 1 << 16, SEGMENT_BATCHES = 256 };

/* Short programs gain nothing, and some of them, such as `unshare`, must have only one thread. */
enum { BLOCKS_BEFORE_THREAD = 4000000 };

typedef struct {
    UInt blocks[SEGMENT_ENTRIES + RS_MAX_BATCH_BLOCKS];
    RsAccess accesses[SEGMENT_ENTRIES + RS_MAX_BATCH_ACCESSES];
    RsBatch batches[SEGMENT_BATCHES];
    UInt batch_count;
} Segment;

RsCursors rs_queue_limits;

static Segment segments[SEGMENTS] RS_PAGE_ALIGNED;
static UInt handed_over, finished; /* segments, ever; each is written by one thread */
static RsCursors start;
static RsScan *scan = rs_scan;
static Bool has_thread;
static Long blocks_until_thread;

static Segment *filling(void)
{
    return &segments[handed_over % SEGMENTS];
}

static void start_at(RsCursors cursors)
{
    start = cursors;
    rs_queue_limits = (RsCursors){start.block + RS_BATCH_ENTRIES, start.access + RS_BATCH_ENTRIES};
}

static void start_segment(void)
{
    filling()->batch_count = 0;
    start_at((RsCursors){filling()->blocks, filling()->accesses});
}

static void run(const Segment *segment)
{
    for (UInt i = 0; i < segment->batch_count; i++)
        scan(&segment->batches[i]);
}

static void futex(UInt *counter, UWord operation, UInt value)
{
    VG_(do_syscall)(__NR_futex, (UWord)counter, operation | VKI_FUTEX_PRIVATE_FLAG, value, 0, 0, 0, 0, 0);
}

static void wait_for_change(UInt *counter, UInt old)
{
    while (__atomic_load_n(counter, __ATOMIC_ACQUIRE) == old)
        futex(counter, VKI_FUTEX_WAIT, old);
}

static void increase(UInt *counter)
{
    __atomic_store_n(counter, *counter + 1, __ATOMIC_RELEASE);
    futex(counter, VKI_FUTEX_WAKE, 1);
}

static void wait_until_unfinished(UInt most)
{
    for (UInt seen; handed_over - (seen = __atomic_load_n(&finished, __ATOMIC_ACQUIRE)) > most;)
        wait_for_change(&finished, seen);
}

static void serve(void)
{
    for (;;) {
        wait_for_change(&handed_over, finished);
        run(&segments[finished % SEGMENTS]);
        increase(&finished);
    }
}

static Bool has_second_core(void)
{
    ULong allowed[64] = {0};
    UInt cores = 0;
    VG_(do_syscall)(__NR_sched_getaffinity, 0, sizeof allowed, (UWord)allowed, 0, 0, 0, 0, 0);
    for (UInt i = 0; i < sizeof allowed / sizeof *allowed; i++)
        cores += __builtin_popcountll(allowed[i]);
    return cores > 1;
}

/* It blocks every signal, so that the program's threads still get them all. */
static Bool start_thread(void)
{
    static ULong stack[1 << 13] __attribute__((aligned(16)));
    vki_sigset_t all, before;
    VG_(memset)(&all, 0xff, sizeof all);
    VG_(sigprocmask)(VKI_SIG_SETMASK, &all, &before);
    UWord flags = VKI_CLONE_VM | VKI_CLONE_FS | VKI_CLONE_FILES | VKI_CLONE_SIGHAND | VKI_CLONE_THREAD |
                  VKI_CLONE_SYSVSEM;
    Word thread = rs_arch_clone(flags, stack + sizeof stack / sizeof *stack, serve);
    VG_(sigprocmask)(VKI_SIG_SETMASK, &before, NULL);
    return thread > 0;
}

void rs_queue_forget_thread(void)
{
    has_thread = False;
    blocks_until_thread = rs_options.second_core ? BLOCKS_BEFORE_THREAD : RS_NEVER;
}

void rs_queue_init(void)
{
#ifdef VGA_amd64
    if (rs_options.wide)
        scan = rs_scan_wide;
#endif
    rs_queue_forget_thread();
    start_segment();
}

RsCursors rs_queue_start(void)
{
    return start;
}

void rs_queue_add(RsCursors end, RsBatch batch)
{
    if (end.block == start.block)
        return;
    batch.blocks = start.block;
    batch.block_count = end.block - start.block;
    batch.accesses = start.access;
    batch.access_count = end.access - start.access;
    *end.block++ = 0;
    if (!has_thread) {
        scan(&batch);
        if ((blocks_until_thread -= batch.block_count) <= 0) {
            blocks_until_thread = RS_NEVER;
            has_thread = has_second_core() && start_thread();
        }
        return;
    }

    Segment *segment = filling();
    segment->batches[segment->batch_count++] = batch;
    if (end.block - segment->blocks < SEGMENT_ENTRIES && end.access - segment->accesses < SEGMENT_ENTRIES &&
        segment->batch_count < SEGMENT_BATCHES) {
        start_at(end);
    } else {
        increase(&handed_over);
        wait_until_unfinished(SEGMENTS - 1);
        start_segment();
    }
}

void rs_queue_finish(void)
{
    wait_until_unfinished(0);
    run(filling());
    start_segment();
}
