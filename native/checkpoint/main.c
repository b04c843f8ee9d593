/* SPDX-License-Identifier: Apache-2.0 */
/* The part of every checkpoint that is not the recorded program's. It puts that program's memory and
 * registers in place, and jumps there. Patches come back at the region's start, at its end, and where the
 * state is compared. docs/internals/checkpoints.md has the whole picture. */
#include "measure.h"
#include "switch.h"
#include "system.h"

#include <asm/prctl.h>
#include <linux/mman.h>
#include <stddef.h>

RsRegisters rs_registers;

static RsDescription *const description = RS_DESCRIPTION;
static RsMark next_mark;
static bool is_gem5, measures;

static bool equal(const char *one, const char *other)
{
    while (*one && *one == *other)
        one++, other++;
    return *one == *other;
}

static void restore_memory(void)
{
    const RsRange *mappings = description->mappings.rows;
    for (const RsRange *each = mappings; each < mappings + description->mappings.count; each++) {
        long flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE;
        long access = PROT_READ | PROT_WRITE | PROT_EXEC;
        if (RS_SYSCALL(mmap, each->address, each->size_bytes, access, flags, -1, 0) != (long)each->address)
            rs_exit(RS_CANNOT_START, "The checkpoint cannot map its memory as writable and executable.\n");
    }
    rs_fault_pages(description->pages.rows, description->pages.count);
    rs_copy_words(description->contents.rows, description->contents.count);
    for (uint64_t at = description->replay_cursor & -4096; at < description->last_replay_cursor; at += 4096)
        (void)*(volatile const uint8_t *)at;
}

static void restore_registers(void)
{
    RS_SYSCALL(arch_prctl, ARCH_SET_FS, description->fs);
    RS_SYSCALL(arch_prctl, ARCH_SET_GS, description->gs);
    __asm__ volatile("fxrstor64 %0" : : "m"(description->fxsave));
    if (description->loads_upper_halves)
        rs_load_upper_halves(description->first_vectors);
    rs_registers = description->first;
}

static bool has_recorded_registers(void)
{
    static uint8_t vectors[16][32];
    rs_save_vectors(vectors, description->compares_upper_halves);
    for (int i = 0; i < 16; i++) {
        bool is_ignored = description->ignored_registers >> i & 1;
        if (!is_ignored && rs_registers.general[i] != description->last.general[i])
            return false;
        for (int byte = 0; byte < (description->compares_upper_halves ? 32 : 16); byte++) {
            if (vectors[i][byte] != description->last_vectors[i][byte])
                return false;
        }
    }
    return description->replay_cursor == description->last_replay_cursor;
}

/* A polynomial. Each word is folded first, or changes in the signs of two numbers would cancel. */
static uint64_t memory_digest(void)
{
    const RsRange *ranges = description->compared.rows;
    uint64_t digest = 0;
    for (const RsRange *each = ranges; each < ranges + description->compared.count; each++) {
        const uint64_t *words = (const uint64_t *)each->address;
        for (size_t i = 0; i < each->size_bytes / sizeof *words; i++)
            digest = digest * 0x9e3779b97f4a7c15 + (words[i] ^ words[i] >> 32);
    }
    return digest;
}

/* gem5 dumps its statistics once more when it ends. So that this dump is empty, and the region's the only one
 * to read, the processor sleeps through a last reset and the end. */
static void leave_gem5(void)
{
    enum { DELAY_NANOSECONDS = 100000 };
    RS_M5(RS_M5_RESET_STATS, DELAY_NANOSECONDS);
    RS_M5(RS_M5_EXIT, DELAY_NANOSECONDS + 1000);
    RS_M5(RS_M5_QUIESCE, 0);
}

static _Noreturn void stop(void)
{
    if (!has_recorded_registers())
        rs_exit(RS_NOT_AS_RECORDED, "The checkpoint ended with other registers than were recorded.\n");
    if (memory_digest() != description->memory_digest)
        rs_exit(RS_NOT_AS_RECORDED, "The checkpoint ended with other memory than was recorded.\n");
    if (measures)
        rs_measure_print();
    if (is_gem5)
        leave_gem5();
    rs_exit(RS_AS_RECORDED, NULL);
}

static void change_code(RsTable code)
{
    const RsCopy *copies = code.rows;
    for (const RsCopy *each = copies; each < copies + code.count; each++) {
        for (size_t i = 0; i < each->size_bytes; i++)
            ((volatile uint8_t *)each->address)[i] = each->bytes[i];
    }
    /* A simulated processor may not see that it has fetched stale code. A system call empties its pipeline.
     */
    __asm__ volatile("mfence" : : : "memory");
    RS_SYSCALL(getpid, 0);
}

void rs_on_mark(void)
{
    RsMark mark = next_mark++;
    if (mark == RS_REGION_END && is_gem5)
        RS_M5(RS_M5_DUMP_STATS, 0);
    if (mark == RS_REGION_END && measures)
        rs_measure_stop();
    if (mark == RS_STOP)
        stop();
    const RsChange *change = &description->changes[mark];
    change_code(change->code);
    description->countdown = change->countdown;
    rs_registers.rip = change->resume_at;
    if (mark == RS_REGION_START && measures)
        rs_measure_start();
    if (mark == RS_REGION_START && is_gem5)
        RS_M5(RS_M5_RESET_STATS, 0);
}

void rs_main(long count, char **arguments)
{
    bool is_confined = false;
    for (long i = 1; i < count; i++) {
        if (equal(arguments[i], "--measure"))
            measures = true;
        else if (equal(arguments[i], "--confine"))
            is_confined = true;
        else
            rs_exit(RS_CANNOT_START,
                    "This is a Runshape checkpoint. Its options are --measure and --confine.\n");
    }
    is_gem5 = rs_is_gem5();
    if (is_gem5 && description->compares_upper_halves)
        rs_exit(RS_CANNOT_START, "The region uses AVX, which gem5 lacks. Record with --cpu baseline.\n");
    if (!is_gem5)
        rs_catch_faults();
    if (measures)
        rs_measure_prepare(is_gem5);
    restore_memory();
    if (is_confined)
        rs_forbid_system_calls();
    restore_registers();
    description->on_zero = rs_leave_region;
    rs_touch_lines(description->touches.rows, description->touches.count);
    rs_on_mark();
    rs_resume_region();
}
