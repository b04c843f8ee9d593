/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "chance.h"

#include "pub_tool_libcfile.h"
#include "pub_tool_libcproc.h"
#include "pub_tool_machine.h"
#include "pub_tool_vkiscnums.h"

#include <elf.h>

enum { AUXILIARY_RANDOM_BYTES = 16, WATCHED_DESCRIPTORS = 1024 };
enum { RANDOM_DEVICE = 1 << 8 | 8, URANDOM_DEVICE = 1 << 8 | 9 };

/* Only these are looked at when they are read, which saves a system call for every other read. */
static Bool may_be_random[WATCHED_DESCRIPTORS] = {[0] = True};

void rs_chance_start(void)
{
    void *bytes = (void *)rs_auxiliary_value(AT_RANDOM);
    if (bytes)
        rs_chance_pass(RS_RANDOM_BYTES, bytes, AUXILIARY_RANDOM_BYTES);
}

static Bool is_random_device(UWord fd)
{
    struct vg_stat status;
    if (fd >= WATCHED_DESCRIPTORS || !may_be_random[fd])
        return False;
    return may_be_random[fd] = VG_(fstat)(fd, &status) == 0 && VKI_S_ISCHR(status.mode) &&
                               (status.rdev == RANDOM_DEVICE || status.rdev == URANDOM_DEVICE);
}

static void watch(UWord fd)
{
    if (fd < WATCHED_DESCRIPTORS)
        may_be_random[fd] = True;
}

#ifdef VGA_amd64
#include "libvex_guest_amd64.h"

static void pass_seconds(ThreadId tid, Long *stored, Long seconds)
{
    rs_chance_pass(RS_SECONDS, &seconds, sizeof seconds);
    VG_(set_shadow_regs_area)(tid, 0, offsetof(VexGuestAMD64State, guest_RAX), sizeof seconds,
                              (UChar *)&seconds);
    if (stored)
        *stored = seconds;
}
#endif

void rs_chance_after_syscall(ThreadId tid, UInt syscall, const UWord *arguments, SysRes result)
{
    if (sr_isError(result))
        return;
    switch (syscall) {
#ifdef VGA_amd64
    case __NR_time:
        pass_seconds(tid, (Long *)arguments[0], sr_Res(result));
        break;
    case __NR_open:
#endif
    case __NR_openat:
        watch(sr_Res(result));
        break;
    case __NR_read:
        if (is_random_device(arguments[0]))
            rs_chance_pass(RS_RANDOM_BYTES, (void *)arguments[1], sr_Res(result));
        break;
    case __NR_getrandom:
        rs_chance_pass(RS_RANDOM_BYTES, (void *)arguments[0], sr_Res(result));
        break;
    case __NR_gettimeofday:
        if (arguments[0])
            rs_chance_pass(RS_TIMES_OF_DAY, (void *)arguments[0], sizeof(struct vki_timeval));
        break;
    case __NR_clock_gettime:
        if (arguments[0] < RS_CHANCE_KINDS - RS_FIRST_CLOCK)
            rs_chance_pass(RS_FIRST_CLOCK + arguments[0], (void *)arguments[1], sizeof(struct vki_timespec));
        break;
    }
}

/* VEX carries these instructions out by calling functions that return a word. */
typedef ULong Helper(void);
static Helper *rdrand, *rdseed, *cycle_counter;

static ULong pass_word(RsChance kind, ULong word)
{
    rs_chance_pass(kind, &word, sizeof word);
    return word;
}

static ULong on_rdrand(void)
{
    return pass_word(RS_RANDOM_WORDS, rdrand());
}

static ULong on_rdseed(void)
{
    return pass_word(RS_RANDOM_WORDS, rdseed());
}

static ULong on_cycle_counter(void)
{
    return pass_word(RS_CYCLE_COUNTS, cycle_counter());
}

static void replace(IRDirty *call, const HChar *name, Helper **original, Helper *replacement)
{
    if (VG_STREQ(call->cee->name, name)) {
        *original = (Helper *)call->cee->addr;
        call->cee = mkIRCallee(0, "chance", VG_(fnptr_to_fnentry)(replacement));
    }
}

void rs_chance_intercept(IRDirty *call)
{
    replace(call, "amd64g_dirtyhelper_RDRAND", &rdrand, on_rdrand);
    replace(call, "amd64g_dirtyhelper_RDSEED", &rdseed, on_rdseed);
    replace(call, "amd64g_dirtyhelper_RDTSC", &cycle_counter, on_cycle_counter);
    replace(call, "arm64g_dirtyhelper_MRS_CNTVCT_EL0", &cycle_counter, on_cycle_counter);
}
