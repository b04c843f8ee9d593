/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common_layout.h"

#include "layout.h"
#include "recorder.h"

#include "libvex_guest_amd64.h"
#include "pub_tool_libcproc.h"
#include "pub_tool_machine.h"

#include <elf.h>

/* In Valgrind's core, but not in the headers that it installs. */
extern UWord *VG_(client_auxv);
extern Addr VG_(brk_base), VG_(brk_limit), VG_(clstk_end);
extern Bool VG_(am_create_reservation)(Addr start, SizeT size, Int shrink_mode, SSizeT extra);
extern SysRes VG_(am_mmap_anon_fixed_client)(Addr start, SizeT size, UInt protection);
enum { SHRINKS_FROM_BELOW = 0 };

static Addr stack_pointer;

static void set_stack_pointer(ThreadId tid)
{
    if (stack_pointer)
        VG_(set_shadow_regs_area)(tid, 0, offsetof(VexGuestAMD64State, guest_RSP), sizeof stack_pointer,
                                  (const UChar *)&stack_pointer);
    stack_pointer = 0;
}

/* What the user had set, or NULL. Valgrind puts its library in front. */
static const HChar *without_valgrind(HChar *variable)
{
    static const HChar preload[] = "LD_PRELOAD=";
    if (rs_starts_with(variable, "VALGRIND_LIB="))
        return NULL;
    if (!rs_starts_with(variable, preload))
        return variable;
    HChar *colon = VG_(strchr)(variable, ':');
    if (!colon || !colon[1])
        return NULL;
    return VG_(memcpy)(colon + 1 - (sizeof preload - 1), preload, sizeof preload - 1);
}

static void take_stack(void)
{
    RsStart start = {.program = (const HChar *)rs_auxiliary_value(AT_EXECFN)};
    for (UWord type = 0; type < RS_AUXILIARY_TYPES; type++)
        start.auxiliary[type] = rs_auxiliary_value(type);
    VG_(memcpy)(start.random, (const void *)start.auxiliary[AT_RANDOM], sizeof start.random);

    /* The arguments precede the environment, and their number precedes them. */
    HChar **environment = VG_(client_envp), **arguments = environment - 1;
    while ((UWord)arguments[-1] != (UWord)(environment - 1 - arguments))
        arguments--;
    const HChar **kept = (const HChar **)environment;
    for (HChar **each = environment; *each; each++) {
        if ((*kept = without_valgrind(*each)))
            kept++;
    }
    *kept = NULL;
    start.arguments = (const HChar **)arguments;
    start.environment = (const HChar **)environment;

    RsStartStack stack = rs_write_start_stack(&start, VG_(clstk_end) + 1);
    VG_(memset)(arguments - 1, 0, stack.pointer - (Addr)(arguments - 1));
    VG_(client_envp) = (HChar **)stack.environment;
    VG_(client_auxv) = (UWord *)stack.auxiliary;
    stack_pointer = stack.pointer;
    VG_(track_pre_thread_first_insn)(set_stack_pointer);
}

static void take_heap(void)
{
    Addr rest = RS_HEAP_START + RS_PAGE_BYTES;
    UInt protection = VKI_PROT_READ | VKI_PROT_WRITE;
    if (VG_(am_create_reservation)(rest, RS_HEAP_END - rest, SHRINKS_FROM_BELOW, -RS_PAGE_BYTES) &&
        !sr_isError(VG_(am_mmap_anon_fixed_client)(RS_HEAP_START, RS_PAGE_BYTES, protection)))
        VG_(brk_base) = VG_(brk_limit) = RS_HEAP_START;
}

void rs_take_common_layout(void)
{
    take_stack();
    take_heap();
}
