/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-or-later */
#include "queue.h"

#include "settings.h"

#include <asm-generic/signal-defs.h>
#include <linux/futex.h>
#include <linux/sched.h>

/* A segment is handed over once it has this many blocks or accesses, or all its batches. */
enum { SEGMENTS = 4, SEGMENT_ENTRIES = 1 << 16, SEGMENT_BATCHES = 256 };

/* Short programs gain nothing, and some of them, such as `unshare`, must have only one thread. */
enum { BLOCKS_BEFORE_THREAD = 4000000 };

typedef struct {
    uint32_t blocks[SEGMENT_ENTRIES + RS_MAX_BATCH_BLOCKS];
    RsAccess accesses[SEGMENT_ENTRIES + RS_MAX_BATCH_ACCESSES];
    RsBatch batches[SEGMENT_BATCHES];
    uint32_t batch_count;
} Segment;

RsCursors rs_queue_limits;

static Segment segments[SEGMENTS] RS_PAGE_ALIGNED;
static uint32_t handed_over, finished; /* segments, ever; each is written by one thread */
static RsCursors start;
static RsScan *scan;
static bool has_thread;
static int64_t blocks_until_thread;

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
    for (uint32_t i = 0; i < segment->batch_count; i++)
        scan(&segment->batches[i]);
}

static void futex(uint32_t *counter, uint64_t operation, uint32_t value)
{
    RS_KERNEL(futex, counter, operation | FUTEX_PRIVATE_FLAG, value);
}

static void wait_for_change(uint32_t *counter, uint32_t old)
{
    while (__atomic_load_n(counter, __ATOMIC_ACQUIRE) == old)
        futex(counter, FUTEX_WAIT, old);
}

static void increase(uint32_t *counter)
{
    __atomic_store_n(counter, *counter + 1, __ATOMIC_RELEASE);
    futex(counter, FUTEX_WAKE, 1);
}

static void wait_until_unfinished(uint32_t most)
{
    for (uint32_t seen; handed_over - (seen = __atomic_load_n(&finished, __ATOMIC_ACQUIRE)) > most;)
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

/* It blocks every signal, so that the program's threads still get them all. */
static bool start_thread(void)
{
    static uint64_t stack[1 << 13] __attribute__((aligned(16)));
    uint64_t all = UINT64_MAX, before;
    RS_KERNEL(rt_sigprocmask, SIG_SETMASK, &all, &before, sizeof all);
    uint64_t flags = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD | CLONE_SYSVSEM;
    int64_t thread = rs_start_thread(flags, stack + sizeof stack / sizeof *stack, serve);
    RS_KERNEL(rt_sigprocmask, SIG_SETMASK, &before, NULL, sizeof before);
    return thread > 0;
}

void rs_queue_forget_thread(void)
{
    has_thread = false;
    blocks_until_thread = rs_settings.second_core ? BLOCKS_BEFORE_THREAD : RS_NEVER;
}

void rs_queue_init(RsScan *build)
{
    scan = build;
    rs_queue_forget_thread();
    start_segment();
}

RsCursors rs_queue_start(void)
{
    return start;
}

void rs_queue_add(RsCursors end, RsBatch batch)
{
    if (!rs_batch_close(&batch, start, end))
        return;
    end.block++;
    if (!has_thread) {
        scan(&batch);
        if ((blocks_until_thread -= batch.block_count) <= 0) {
            blocks_until_thread = RS_NEVER;
            has_thread = rs_allowed_cores() > 1 && start_thread();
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
