/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "arch.h"

#include "libvex_guest_arm64.h"
#include "pub_tool_vkiscnums.h"

const Int rs_arch_shadow_offset = sizeof(VexGuestARM64State);

Bool rs_arch_repeats(const UChar *code, UInt size)
{
    return False;
}

/* Valgrind 3.19 takes `b` for a call, like `bl`. */
Bool rs_arch_calls(const UChar *code)
{
    return code[3] >> 2 != 0x05;
}

Bool rs_arch_traps(IROp operation)
{
    return False;
}

void rs_arch_trim(IRSB *block)
{
}

Word rs_start_thread(UWord flags, void *stack_top, void (*function)(void))
{
    register Word result __asm__("x0") = flags;
    register void *stack __asm__("x1") = stack_top;
    register Word number __asm__("x8") = __NR_clone;
    __asm__ volatile("svc #0; cbnz x0, 1f; blr %3; 1:"
                     : "+&r"(result)
                     : "r"(stack), "r"(number), "r"(function)
                     : "memory");
    return result;
}
