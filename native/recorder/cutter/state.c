/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "state.h"

#include "code.h"
#include "pages.h"
#include "plan.h"
#include "windows.h"
#include "words.h"

#include "pub_tool_machine.h"
#include "pub_tool_threadstate.h"
#include "pub_tool_vkiscnums.h"

enum { STOPS = 32, SYSCALL_BYTES = 2 };
enum { DISCARD_PAGES = 4, FREE_PAGES = 8, REMOVE_PAGES = 9, DISCARD_LOCKED_PAGES = 24 }; /* for madvise */

typedef struct Kept {
    struct Kept *next;
    RsRecords records;
    RsPages pages;
    ULong calls;
    Bool has_other_thread;
    UInt stop_count;
    struct {
        Long position;
        RsRegisters registers;
    } stops[STOPS];
} Kept;

typedef struct {
    Addr start;
    SizeT size;
} Range;

Bool rs_state_is_wanted;
ULong rs_state_is_watched;

static Kept *open_windows;
static ThreadId followed;
static Bool is_within_instruction;

/* By the current system call. They are logged at its end, since chance.c may yet change them. */
static Range *written;
static SizeT written_count, written_capacity;

#define FOR_EACH_OPEN(kept) for (Kept *kept = open_windows; kept; kept = kept->next)

static void note_other_thread(void)
{
    FOR_EACH_OPEN(kept)
    {
        if (!kept->has_other_thread)
            rs_record(&kept->records, RS_OTHER_THREAD, 0, 0, NULL, 0);
        kept->has_other_thread = True;
    }
}

static void on_kernel_write(CorePart part, ThreadId tid, Addr start, SizeT size)
{
    if (!open_windows || tid != followed || !size)
        return;
    written = rs_grow(written, &written_capacity, ++written_count, sizeof *written);
    written[written_count - 1] = (Range){start, size};
}

static void note_replaced(Addr start, SizeT size)
{
    FOR_EACH_OPEN(kept)
    rs_pages_replaced(&kept->pages, start, size, kept->calls + 1);
}

static void on_break_moved(Addr start, SizeT size, ThreadId tid)
{
    note_replaced(start, size);
}

void rs_state_init(void)
{
    for (ULong window = 0; window < rs_plan.header.window_count; window++)
        rs_state_is_wanted |= rs_plan.windows[window].keeps_state;
    if (rs_state_is_wanted) {
        VG_(track_post_mem_write)(on_kernel_write);
        VG_(track_new_mem_brk)(on_break_moved);
    }
}

void rs_state_open(uint64_t window)
{
    if (!rs_plan.windows[window].keeps_state)
        return;
    Kept *kept = rs_alloc(1, sizeof *kept);
    kept->records.window = window;
    kept->next = open_windows;
    open_windows = kept;
    rs_state_is_watched = True;
    rs_pages_init(&kept->pages, &kept->records);
    RsRegisters registers = rs_registers_of(followed);
    Addr top = VG_(thread_get_stack_max)(followed);
    Addr bottom = top - VG_(thread_get_stack_size)(followed);
    rs_record(&kept->records, RS_OPENING, bottom, top, &registers, sizeof registers);
}

static void write_ending(Kept *kept)
{
    rs_record(&kept->records, RS_ENDING, 0, 0, NULL, 0);
    for (UInt i = 0; i < kept->stop_count; i++)
        rs_record(&kept->records, RS_STOP, kept->stops[i].position, False, &kept->stops[i].registers,
                  sizeof(RsRegisters));
    rs_pages_write_ending(&kept->pages);
}

bool rs_state_close(uint64_t window)
{
    Kept **link = &open_windows;
    while (*link && (*link)->records.window != window)
        link = &(*link)->next;
    Kept *kept = *link;
    if (!kept)
        return True;
    if (kept->stop_count < STOPS) {
        if (is_within_instruction)
            return False;
        kept->pages.is_closing = True;
        kept->stops[kept->stop_count].position = rs_executed;
        kept->stops[kept->stop_count++].registers = rs_registers_of(followed);
        return False;
    }
    write_ending(kept);
    rs_records_flush(&kept->records);
    rs_pages_deinit(&kept->pages);
    rs_free(kept->records.bytes.bytes);
    *link = kept->next;
    rs_free(kept);
    rs_state_is_watched = open_windows != NULL;
    return True;
}

void rs_state_take(const uint64_t *words, SizeT count)
{
    is_within_instruction = RS_TAG_OF(words[count - 1]) & RS_TAG_REPEATS;
    FOR_EACH_OPEN(kept)
    {
        for (const uint64_t *word = words; word < words + count; word++) {
            if (RS_TAG_OF(*word) & RS_TAG_IS_BLOCK) {
                const RsCode *block = rs_code[RS_BLOCK_ID_OF(*word)];
                rs_pages_use(&kept->pages, block->start, block->size_bytes, RS_FETCHED);
            } else if (!(RS_TAG_OF(*word) & RS_TAG_STORES) && RS_ADDRESS_OF(*word)) {
                rs_pages_use(&kept->pages, RS_ADDRESS_OF(*word), RS_SHORT_LOAD_BYTES, RS_LOADED);
            }
        }
    }
}

void rs_state_before_access(Addr address, UWord size, UWord stores)
{
    FOR_EACH_OPEN(kept)
    rs_pages_use(&kept->pages, address, size, stores ? RS_STORED : RS_LOADED);
}

void rs_state_answer(Addr instruction, ULong rax, ULong rbx, ULong rcx, ULong rdx)
{
    ULong values[] = {rax, rbx, rcx, rdx};
    FOR_EACH_OPEN(kept)
    rs_record(&kept->records, RS_ANSWER, instruction, 0, values, sizeof values);
}

void rs_state_resume(ThreadId tid, Bool is_followed)
{
    if (is_followed)
        followed = tid;
    else
        note_other_thread();
    rs_state_is_watched = is_followed && open_windows;
}

void rs_state_signal(Int signal)
{
    FOR_EACH_OPEN(kept)
    rs_record(&kept->records, RS_SIGNAL, signal, 0, NULL, 0);
}

void rs_state_before_syscall(ThreadId tid, UInt syscall)
{
    written_count = 0;
    if (!open_windows || tid != followed)
        return;
    if (syscall == __NR_rt_sigreturn)
        rs_state_signal(0);
    if (syscall != __NR_exit && syscall != __NR_exit_group && syscall != __NR_execve &&
        syscall != __NR_execveat)
        return;
    RsRegisters registers = rs_registers_of(tid);
    registers.rip -= SYSCALL_BYTES;
    FOR_EACH_OPEN(kept)
    {
        write_ending(kept);
        rs_record(&kept->records, RS_STOP, rs_executed - 1, True, &registers, sizeof registers);
        rs_records_flush(&kept->records);
    }
}

static void note_mapping(UInt syscall, const UWord *arguments, Addr result)
{
    UWord advice = arguments[2];
    if (syscall == __NR_mmap)
        note_replaced(result, arguments[1]);
    else if (syscall == __NR_mremap)
        note_replaced(result, arguments[2]);
    else if (syscall == __NR_munmap)
        note_replaced(arguments[0], arguments[1]);
    else if (syscall == __NR_shmat) /* whose size is not told */
        note_replaced(result, -result);
    else if (syscall == __NR_madvise && (advice == DISCARD_PAGES || advice == FREE_PAGES ||
                                         advice == REMOVE_PAGES || advice == DISCARD_LOCKED_PAGES))
        note_replaced(arguments[0], arguments[1]);
}

void rs_state_after_syscall(ThreadId tid, UInt syscall, const UWord *arguments, SysRes result)
{
    if (!open_windows)
        return;
    if (tid != followed) {
        note_other_thread();
        return;
    }
    if (!sr_isError(result))
        note_mapping(syscall, arguments, sr_Res(result));
    RsRegisters now = rs_registers_of(tid);
    ULong values[] = {now.general[RS_RAX], now.general[RS_RCX], now.general[RS_R11], now.fs, now.gs};
    FOR_EACH_OPEN(kept)
    {
        kept->calls++;
        rs_record(&kept->records, RS_CALL_RESULT, now.rip - SYSCALL_BYTES, rs_executed - 1, values,
                  sizeof values);
        for (SizeT i = 0; i < written_count; i++)
            rs_pages_written(&kept->pages, written[i].start, written[i].size, kept->calls);
    }
}
