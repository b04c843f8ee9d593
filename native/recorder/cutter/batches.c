/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "batches.h"

#include "state.h"
#include "windows.h"
#include "words.h"

#include "pub_tool_machine.h"
#include "pub_tool_threadstate.h"

/* Few enough to stay in the first-level cache. */
enum { BATCH_WORDS = 2048 };

static uint64_t words[BATCH_WORDS + RS_MAX_BLOCK_WORDS] RS_PAGE_ALIGNED;
static Bool *has_started; /* by Valgrind's thread id, which is reused */
static ULong threads_started, wanted_thread;
static ThreadId followed;
static Bool running;

void rs_batches_follow(ULong thread)
{
    if (has_started)
        rs_free(has_started);
    has_started = rs_alloc(VG_N_THREADS, sizeof *has_started);
    threads_started = 0;
    wanted_thread = thread;
    followed = VG_INVALID_THREADID;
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

static void start_batch(ThreadId tid, Long size)
{
    write_shadow(tid, (RsShadow){words, words + size});
}

static void take_batch(ThreadId tid)
{
    if (tid == followed)
        rs_windows_take(words, read_shadow(tid).cursor - words);
}

/* Batches shrink as a window's edge comes near, so that it falls on the first block at or after its time. */
void rs_batch_is_full(void)
{
    ThreadId tid = VG_(get_running_tid)();
    take_batch(tid);
    Long instructions = tid == followed ? rs_windows_update() : RS_NEVER;
    start_batch(tid, VG_MIN(1 + instructions / RS_COUNT_MASK, BATCH_WORDS));
}

void rs_batch_has_marker(RsMarkedSite *site, UWord instruction)
{
    RsShadow shadow = read_shadow(followed);
    Long position = rs_executed + instruction;
    for (const uint64_t *word = words; word < shadow.cursor; word++)
        position += RS_INSTRUCTIONS_OF(*word);
    rs_marker_reached(site, position);
    rs_windows_reschedule();
    shadow.limit = words;
    write_shadow(followed, shadow);
}

void rs_batches_resume(ThreadId tid)
{
    if (!has_started[tid] && ++threads_started == wanted_thread)
        followed = tid;
    has_started[tid] = running = True;
    rs_markers_count(tid == followed);
    rs_state_resume(tid, tid == followed);
    start_batch(tid, 0);
}

void rs_batches_pause(ThreadId tid)
{
    if (running)
        take_batch(tid);
    running = False;
}

void rs_batches_end_thread(ThreadId tid)
{
    has_started[tid] = False;
    if (tid == followed)
        followed = VG_INVALID_THREADID;
}
