/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "arch.h"

#include "libvex_guest_amd64.h"
#include "pub_tool_vkiscnums.h"

const Int rs_arch_shadow_offset = sizeof(VexGuestAMD64State);

Bool rs_arch_repeats(const UChar *code, UInt size)
{
    /* A string instruction is its prefixes and a one-byte opcode. */
    UChar opcode = code[size - 1];
    Bool is_string = (opcode >= 0xa4 && opcode <= 0xa7) || (opcode >= 0xaa && opcode <= 0xaf);
    Bool has_rep = False;
    for (UInt i = 0; i + 1 < size; i++) {
        if (code[i] == 0xf2 || code[i] == 0xf3)
            has_rep = True;
        else if (code[i] != 0x66 && code[i] != 0x67 && (code[i] & 0xf0) != 0x40 && (code[i] & 0xe7) != 0x26)
            return False;
    }
    return is_string && has_rep;
}

Bool rs_arch_calls(const UChar *code)
{
    return True;
}

Bool rs_arch_traps(IROp operation)
{
    return operation == Iop_DivModU64to32 || operation == Iop_DivModS64to32 ||
           operation == Iop_DivModU128to64 || operation == Iop_DivModS128to64;
}

/* VEX keeps the flags as the last operation and three operands, and zeroes those that the operation does not
 * use, for Memcheck's sake. That is a tenth of all translated code. The numbers are VEX's. */
void rs_arch_trim(IRSB *block)
{
    enum { FIRST_ADD = 1, LAST_SUBTRACT = 8, FIRST_LOGIC = 17, LAST_LOGIC = 20 };
    ULong operation = 0; /* of the current instruction, if it is known */
    for (Int i = 0; i < block->stmts_used; i++) {
        const IRStmt *statement = block->stmts[i];
        if (statement->tag == Ist_IMark)
            operation = 0;
        if (statement->tag != Ist_Put)
            continue;
        const IRExpr *value = statement->Ist.Put.data;
        Int offset = statement->Ist.Put.offset;
        Bool is_logic = operation >= FIRST_LOGIC && operation <= LAST_LOGIC;
        Bool is_sum = operation >= FIRST_ADD && operation <= LAST_SUBTRACT;
        if (offset == offsetof(VexGuestAMD64State, guest_CC_OP))
            operation = value->tag == Iex_Const ? value->Iex.Const.con->Ico.U64 : 0;
        else if (offset == offsetof(VexGuestAMD64State, guest_CC_NDEP) && (is_logic || is_sum))
            block->stmts[i] = IRStmt_NoOp();
        else if (offset == offsetof(VexGuestAMD64State, guest_CC_DEP2) && is_logic)
            block->stmts[i] = IRStmt_NoOp();
    }
}

Word rs_start_thread(UWord flags, void *stack_top, void (*function)(void))
{
    Word result = __NR_clone;
    __asm__ volatile("syscall; test %%rax, %%rax; jnz 1f; call *%%rbx; 1:"
                     : "+a"(result)
                     : "D"(flags), "S"(stack_top), "b"(function)
                     : "rcx", "r11", "cc", "memory");
    return result;
}
