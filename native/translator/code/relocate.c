#include "relocate.h"

enum { RIP_RELATIVE = 5, BASE_AND_DISPLACEMENT_32 = 0x80 };

static bool does_nothing(const ZydisDecodedInstruction *info)
{
    return info->mnemonic == ZYDIS_MNEMONIC_NOP || info->mnemonic == ZYDIS_MNEMONIC_ENDBR64;
}

static bool is_relative(const ZydisDecodedInstruction *info)
{
    return info->attributes & ZYDIS_ATTRIB_HAS_MODRM && !info->raw.modrm.mod &&
           info->raw.modrm.rm == RIP_RELATIVE && info->raw.disp.size;
}

static int64_t displacement_at(const RsInstruction *instruction, uint64_t runs_at)
{
    return instruction->info.raw.disp.value + (instruction->address - runs_at);
}

/* The bit that its prefixes add to the number of a base register. */
static RsRegister first_base_of(const ZydisDecodedInstruction *info)
{
    switch (info->encoding) {
    case ZYDIS_INSTRUCTION_ENCODING_VEX:
        return info->raw.vex.B ? RS_RAX : RS_R8;
    case ZYDIS_INSTRUCTION_ENCODING_EVEX:
        return info->raw.evex.B ? RS_RAX : RS_R8;
    case ZYDIS_INSTRUCTION_ENCODING_XOP:
        return info->raw.xop.B ? RS_RAX : RS_R8;
    default:
        return info->raw.rex.B ? RS_R8 : RS_RAX;
    }
}

RsRegister rs_base_for(const RsInstruction *instruction, uint64_t runs_at, uint32_t reserved)
{
    const ZydisDecodedInstruction *info = &instruction->info;
    if (does_nothing(info) || !is_relative(info) || rs_fits_32_bits(displacement_at(instruction, runs_at)))
        return RS_NO_REGISTER;
    RsOperands operands;
    rs_decode_operands(instruction, &operands);
    uint32_t used = rs_registers_used(instruction, &operands) | 1 << RS_RSP | 1 << RS_R12 | reserved;
    RsRegister base = first_base_of(info);
    while (used >> base & 1)
        base++;
    return base;
}

void rs_emit_copy(RsCode *code, const RsInstruction *instruction, uint64_t runs_at)
{
    const ZydisDecodedInstruction *info = &instruction->info;
    if (does_nothing(info))
        return;
    uint8_t *copy = code->next;
    rs_emit_bytes(code, instruction->bytes, info->length);
    if (is_relative(info))
        memcpy(copy + info->raw.disp.offset, &(int32_t){displacement_at(instruction, runs_at)},
               sizeof(int32_t));
}

void rs_emit_copy_with_base(RsCode *code, const RsInstruction *instruction, RsRegister base)
{
    const ZydisDecodedInstruction *info = &instruction->info;
    rs_emit_constant(code, base, rs_next_address(instruction));
    uint8_t *copy = code->next;
    rs_emit_bytes(code, instruction->bytes, info->length);
    copy[info->raw.modrm.offset] = BASE_AND_DISPLACEMENT_32 | info->raw.modrm.reg << 3 | (base & 7);
}

void rs_emit_load_target(RsCode *code, RsRegister to, const RsInstruction *instruction)
{
    RsOperands operands;
    rs_decode_operands(instruction, &operands);
    if (operands.each[0].type == ZYDIS_OPERAND_TYPE_REGISTER)
        rs_emit_move(code, to, rs_register_of(operands.each[0].reg.value));
    else
        rs_emit_load(code, to, rs_address_of(code, instruction, &operands.each[0], to));
}
