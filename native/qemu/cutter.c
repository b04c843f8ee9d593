/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The plugin that cuts. It logs the same words as the Valgrind tool, in the folder of cutting/folder.h. */
#include "code.h"
#include "folder.h"
#include "markers.h"
#include "output.h"
#include "plan.h"
#include "plugin.h"
#include "windows.h"
#include "words.h"

enum { BATCH_WORDS = 2048, MOST_WORDS = 1 << 18, NO_CPU = RS_MOST_CPUS };

/* A part of a block. One starts at each marker, and none has more instructions than a word can count. */
typedef struct {
    uint64_t word;
    RsMarkedSite *site; /* or NULL */
} Stretch;

static uint64_t words[MOST_WORDS], *cursor = words, *limit = words;
static uint64_t running_word; /* of the stretch that is under way, or 0 */
static bool has_started[RS_MOST_CPUS];
static uint64_t threads_started, wanted_thread;
static unsigned followed = NO_CPU;

void rs_note_stop(const char *reason)
{
    fprintf(stderr, "The program %s.\n", reason);
}

static void end_stretch(void)
{
    if (running_word)
        *cursor++ = running_word;
    running_word = 0;
}

static void take_batch(void)
{
    rs_windows_take(words, cursor - words);
    cursor = limit = words;
}

static void start_thread(unsigned cpu)
{
    rs_lock();
    has_started[cpu] = true;
    if (++threads_started == wanted_thread)
        followed = cpu;
    rs_unlock();
}

/* Batches shrink as a window's edge comes near, so that it falls on the first stretch at or after its time.
 */
static void on_stretch(unsigned cpu, void *data)
{
    const Stretch *stretch = data;
    if (RS_UNLIKELY(!has_started[cpu]))
        start_thread(cpu);
    if (cpu != followed)
        return;
    end_stretch();
    bool is_marker = stretch->site && --stretch->site->left == 0;
    if (RS_UNLIKELY(cursor >= limit || is_marker)) {
        rs_lock();
        take_batch();
        if (is_marker) {
            rs_marker_reached(stretch->site, rs_executed);
            rs_windows_reschedule();
        }
        int64_t instructions = rs_windows_update();
        limit = words + RS_MIN(1 + instructions / RS_COUNT_MASK, BATCH_WORDS);
        rs_unlock();
    }
    running_word = stretch->word;
}

static void on_access(unsigned cpu, QemuAccess access, uint64_t address, void *index)
{
    if (cpu != followed || !running_word)
        return;
    if (RS_UNLIKELY(cursor == words + MOST_WORDS - 1))
        rs_stop("makes over %d accesses in one block", MOST_WORDS - BATCH_WORDS);
    uint64_t tag =
        (uint64_t)index << RS_TAG_INDEX_SHIFT | (qemu_plugin_mem_is_store(access) ? RS_TAG_STORES : 0);
    *cursor++ = tag << RS_TAG_SHIFT | RS_ADDRESS_OF(address);
}

/* Returns the instructions that it took. */
static uint32_t add_stretch(const RsTranslated *block, uint32_t first, uint32_t offset)
{
    RsLocation location = rs_locate(block->start + offset);
    Stretch *stretch = rs_alloc_for_good(sizeof *stretch);
    stretch->site = rs_marked_site(location);
    qemu_plugin_register_vcpu_insn_exec_cb(qemu_plugin_tb_get_insn(block->qemu, first), on_stretch,
                                           QEMU_READS_NO_REGISTERS, stretch);
    uint64_t count = 0;
    do {
        qemu_plugin_register_vcpu_mem_cb(qemu_plugin_tb_get_insn(block->qemu, first + count), on_access,
                                         QEMU_READS_NO_REGISTERS, QEMU_LOADS_AND_STORES, (void *)count);
        location.address += block->lengths[first + count++];
    } while (first + count < block->instructions && count < RS_COUNT_MASK && !rs_marked_site(location));
    const RsCode *code =
        rs_code_add(block->start + offset, block->code + offset, block->lengths + first, count);
    stretch->word = (RS_TAG_IS_BLOCK | count) << RS_TAG_SHIFT | RS_BLOCK_ADDRESS(code->id);
    return count;
}

void rs_on_translation(const RsTranslated *block)
{
    for (uint32_t i = 0, next = 0, offset = 0; i < block->instructions; offset += block->lengths[i++]) {
        if (i == next)
            next += add_stretch(block, i, offset);
    }
}

static void start_process(void)
{
    wanted_thread = rs_folder_start_process(rs_folder_take_turn()) ? rs_plan.header.thread : 0;
    followed = NO_CPU;
    threads_started = running_word = 0;
    cursor = limit = words;
    memset(has_started, 0, sizeof has_started);
}

void rs_on_start(void)
{
    rs_folder_open(rs_settings.folder, rs_command[0]);
    rs_markers_init();
    rs_markers_count(true);
    rs_windows_init(NULL);
    start_process();
    rs_keep_open(&rs_log_fd, rs_log_path);
}

void rs_on_end(void)
{
    end_stretch();
    take_batch();
    rs_output_event("END ", rs_executed);
}

void rs_on_call(unsigned cpu, int64_t number)
{
    if (cpu == followed && (number == RS_CALL_EXECVE || number == RS_CALL_EXECVEAT))
        rs_on_end();
    if (number != RS_CALL_EXIT)
        return;
    has_started[cpu] = false;
    if (cpu == followed)
        followed = NO_CPU;
}

void rs_on_return(unsigned cpu, int64_t number, int64_t result)
{
}

void rs_on_fork(unsigned cpu, bool is_child)
{
    if (is_child)
        start_process();
}
