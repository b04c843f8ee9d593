/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tool.h"

#include "chance_helpers.h"
#include "common_layout.h"
#include "modules.h"

#include "pub_tool_libcproc.h"
#include "pub_tool_options.h"

#include <elf.h>

static Bool is_baseline, has_common_layout;

UWord rs_auxiliary_value(UWord type)
{
    HChar **environment = VG_(client_envp);
    while (*environment)
        environment++;
    const Elf64_auxv_t *entry = (const Elf64_auxv_t *)(environment + 1);
    while (entry->a_type && entry->a_type != type)
        entry++;
    return entry->a_type ? entry->a_un.a_val : 0;
}

Bool rs_tool_read_option(const HChar *argument)
{
    return VG_XACT_CLO(argument, "--cpu=baseline", is_baseline, True) ||
           VG_XACT_CLO(argument, "--cpu=valgrind", is_baseline, False) ||
           VG_XACT_CLO(argument, "--layout=common", has_common_layout, True) ||
           VG_XACT_CLO(argument, "--layout=valgrind", has_common_layout, False);
}

void rs_tool_start(void)
{
#ifdef VGA_amd64
    if (has_common_layout)
        rs_take_common_layout();
#endif
}

/* VEX has an answer for a first x86-64, with SSE2 and no more, but gives it only on such a machine. */
static void answer_as_baseline(IRDirty *call)
{
#ifdef VGA_amd64
    extern void amd64g_dirtyhelper_CPUID_baseline(void *state);
    if (VG_(strstr)(call->cee->name, "_CPUID_"))
        call->cee = mkIRCallee(0, "CPUID_baseline", amd64g_dirtyhelper_CPUID_baseline);
#endif
}

void rs_tool_prepare(IRSB *in)
{
    for (Int i = 0; i < in->stmts_used; i++) {
        if (in->stmts[i]->tag != Ist_Dirty)
            continue;
        rs_chance_intercept(in->stmts[i]->Ist.Dirty.details);
        if (is_baseline)
            answer_as_baseline(in->stmts[i]->Ist.Dirty.details);
    }
}

static void on_protect(Addr start_address, SizeT size, Bool readable, Bool writable, Bool executable)
{
    if (executable)
        rs_modules_epoch++;
}

static void on_map(Addr start_address, SizeT size, Bool readable, Bool writable, Bool executable,
                   ULong debug_info)
{
    on_protect(start_address, size, readable, writable, executable);
}

void rs_tool_register(void)
{
    VG_(details_version)(NULL);
    VG_(details_copyright_author)("By the Runshape maintainers, under the GNU GPL, version 2 or later.");
    VG_(details_bug_reports_to)("the Runshape maintainers");
    VG_(track_new_mem_mmap)(on_map);
    VG_(track_change_mem_mprotect)(on_protect);

    /* Chasing runs both halves of `a && b` as one block, and so counts instructions that did not run. */
    VG_(clo_vex_control).guest_chase = False;
    VG_(clo_vex_control).iropt_unroll_thresh = 0;
    /* With less, a program that resumes after a fault finds stale registers. */
    VG_(clo_vex_control).iropt_register_updates_default = VexRegUpdAllregsAtMemAccess;
    VG_(clo_px_file_backed) = VexRegUpdAllregsAtMemAccess;
}
