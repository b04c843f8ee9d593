/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "memory_limits.h"

#include "pub_tool_vkiscnums.h"

/* The kernel would refuse more too. */
#define NATIVE_ADDRESS_BYTES (1ULL << 47)

static ThreadId refused_break; /* the thread whose last system call was a brk that failed, or 0 */

/* An allocator turns to mmap at once, and the program never knows. */
void rs_limits_before_syscall(ThreadId tid, UInt syscall)
{
    static Bool is_told;
    if (tid != refused_break)
        return;
    refused_break = 0;
    if (syscall != __NR_mmap && syscall != __NR_brk && !is_told) {
        is_told = True;
        VG_(umsg)("runshape limit: brk\n");
    }
}

static void check_room(SizeT size)
{
    static Bool is_told;
    if (is_told || !size || size >= NATIVE_ADDRESS_BYTES)
        return;
    Bool has_room;
    VG_(am_get_advisory_client_simple)(0, VG_PGROUNDUP(size), &has_room);
    if (!has_room) {
        is_told = True;
        VG_(umsg)("runshape limit: address space for %lu bytes\n", size);
    }
}

void rs_limits_after_syscall(ThreadId tid, UInt syscall, const UWord *arguments, SysRes result)
{
    if (syscall == __NR_brk && !sr_isError(result) && sr_Res(result) < arguments[0])
        refused_break = tid;
    else if (syscall == __NR_mmap && sr_isError(result))
        check_room(arguments[1]);
    else if (syscall == __NR_mremap && sr_isError(result))
        check_room(arguments[2]);
}

/* Valgrind would tell the program's stderr to rebuild Valgrind. */
void __wrap_vgModuleLocal_am_barf_toolow(const HChar *table)
{
    VG_(umsg)("runshape limit: %s\n", table);
    VG_(exit)(125);
}
