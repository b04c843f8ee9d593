/* Copies an instruction so that it does the same at another address, `runs_at`. */
#ifndef RS_RELOCATE_H
#define RS_RELOCATE_H

#include "instruction.h"

/* The register that must take the place of rip, as an operand is out of reach; or RS_NO_REGISTER.
 * It is none of those whose bits are `reserved`. */
RsRegister rs_base_for(const RsInstruction *instruction, uint64_t runs_at, uint32_t reserved);

/* For one that needs no such register. */
void rs_emit_copy(RsCode *code, const RsInstruction *instruction, uint64_t runs_at);

/* The caller saves `base`, and puts it back. */
void rs_emit_copy_with_base(RsCode *code, const RsInstruction *instruction, RsRegister base);

/* Where an indirect jump or call goes. */
void rs_emit_load_target(RsCode *code, RsRegister to, const RsInstruction *instruction);

#endif
