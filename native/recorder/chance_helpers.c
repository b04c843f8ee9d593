/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "chance_helpers.h"

#include "layout.h"

#include "pub_tool_machine.h"

#include <elf.h>

#ifdef VGA_amd64
#include "libvex_guest_amd64.h"
#endif

void rs_chance_start(void)
{
    void *bytes = (void *)rs_auxiliary_value(AT_RANDOM);
    if (bytes)
        rs_chance_pass(RS_RANDOM_BYTES, bytes, RS_RANDOM_START_BYTES);
}

void rs_chance_syscall(ThreadId tid, UInt syscall, const UWord *arguments, SysRes result)
{
    if (sr_isError(result))
        return;
    UWord given = rs_chance_after_syscall(syscall, arguments, sr_Res(result));
#ifdef VGA_amd64
    /* Only `time` changes, which arm64 lacks. */
    if (given != sr_Res(result))
        VG_(set_shadow_regs_area)(tid, 0, offsetof(VexGuestAMD64State, guest_RAX), sizeof given,
                                  (UChar *)&given);
#else
    (void)given;
#endif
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
