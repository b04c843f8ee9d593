#include "instruction.h"

enum { LEGACY_SYSTEM_CALL = 0x80, INDIRECT_OPCODE = 0xff };

static ZydisDecoder decoder;

void rs_decode_init(void)
{
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    /* No kernel supports MPX any more, so its instructions do nothing. */
    ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MPX, ZYAN_FALSE);
}

static RsFlow flow_of(const ZydisDecodedInstruction *info)
{
    switch (info->mnemonic) {
    case ZYDIS_MNEMONIC_JMP:
        return info->opcode == INDIRECT_OPCODE ? RS_JUMPS_INDIRECTLY : RS_JUMPS;
    case ZYDIS_MNEMONIC_CALL:
        return info->opcode == INDIRECT_OPCODE ? RS_CALLS_INDIRECTLY : RS_CALLS;
    case ZYDIS_MNEMONIC_RET:
        return RS_RETURNS;
    case ZYDIS_MNEMONIC_SYSCALL:
        return RS_CALLS_KERNEL;
    case ZYDIS_MNEMONIC_JRCXZ:
    case ZYDIS_MNEMONIC_JECXZ:
    case ZYDIS_MNEMONIC_LOOP:
    case ZYDIS_MNEMONIC_LOOPE:
    case ZYDIS_MNEMONIC_LOOPNE:
        return RS_BRANCHES_ON_COUNT;
    case ZYDIS_MNEMONIC_XBEGIN:
        return RS_BEGINS_TRANSACTION;
    case ZYDIS_MNEMONIC_XEND:
        return RS_GOES_ON;
    case ZYDIS_MNEMONIC_PAUSE:
    case ZYDIS_MNEMONIC_INT3:
    case ZYDIS_MNEMONIC_INT1:
    case ZYDIS_MNEMONIC_INT:
    case ZYDIS_MNEMONIC_UD2:
    case ZYDIS_MNEMONIC_HLT:
        return RS_PAUSES;
    default:
        break;
    }
    if (info->meta.category == ZYDIS_CATEGORY_COND_BR)
        return RS_BRANCHES;
    bool has_rep = info->attributes & (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE);
    return has_rep && info->meta.category == ZYDIS_CATEGORY_STRINGOP ? RS_REPEATS : RS_GOES_ON;
}

static bool loads_gs(const ZydisDecodedInstruction *info)
{
    enum { MOVE_TO_SEGMENT = 0x8e, GS = 5, POP_GS = 0xa9 };
    if (info->mnemonic == ZYDIS_MNEMONIC_MOV)
        return info->opcode == MOVE_TO_SEGMENT && info->raw.modrm.reg == GS;
    return (info->mnemonic == ZYDIS_MNEMONIC_POP && info->opcode == POP_GS) ||
           info->mnemonic == ZYDIS_MNEMONIC_LGS || info->mnemonic == ZYDIS_MNEMONIC_WRGSBASE;
}

const char *rs_unsupported_in(const ZydisDecodedInstruction *info)
{
    if ((info->attributes & ZYDIS_ATTRIB_HAS_SEGMENT_GS && info->mnemonic != ZYDIS_MNEMONIC_NOP) ||
        info->mnemonic == ZYDIS_MNEMONIC_RDGSBASE || loads_gs(info))
        return "the gs register";
    if (info->mnemonic == ZYDIS_MNEMONIC_SYSENTER ||
        (info->mnemonic == ZYDIS_MNEMONIC_INT && info->raw.imm[0].value.u == LEGACY_SYSTEM_CALL))
        return "a 32-bit system call";
    if (info->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR ||
        (info->meta.category == ZYDIS_CATEGORY_RET && info->mnemonic != ZYDIS_MNEMONIC_RET))
        return "a far jump, call or return";
    return NULL;
}

ZyanStatus rs_decode(RsInstruction *instruction, uint64_t address, const uint8_t *bytes, size_t size)
{
    ZyanStatus status =
        ZydisDecoderDecodeInstruction(&decoder, &instruction->context, bytes, size, &instruction->info);
    instruction->address = address;
    instruction->bytes = bytes;
    instruction->flow = flow_of(&instruction->info);
    return status;
}

/* A shift or a `rep` writes no flag if its count is 0. */
uint32_t rs_flags_written(const RsInstruction *instruction)
{
    const ZydisAccessedFlags *flags = instruction->info.cpu_flags;
    ZydisInstructionCategory category = instruction->info.meta.category;
    if (category == ZYDIS_CATEGORY_SHIFT || category == ZYDIS_CATEGORY_ROTATE ||
        instruction->flow != RS_GOES_ON)
        return 0;
    return flags->modified | flags->set_0 | flags->set_1 | flags->undefined;
}

void rs_decode_operands(const RsInstruction *instruction, RsOperands *operands)
{
    ZydisDecoderDecodeOperands(&decoder, &instruction->context, &instruction->info, operands->each,
                               instruction->info.operand_count);
}

RsRegister rs_register_of(ZydisRegister name)
{
    if (name < ZYDIS_REGISTER_AL || name > ZYDIS_REGISTER_R15)
        return RS_NO_REGISTER;
    return ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name) - ZYDIS_REGISTER_RAX;
}

uint32_t rs_registers_used(const RsInstruction *instruction, const RsOperands *operands)
{
    uint32_t used = instruction->info.mnemonic == ZYDIS_MNEMONIC_XLAT ? 1 << RS_RAX : 0;
    for (uint32_t i = 0; i < instruction->info.operand_count; i++) {
        const ZydisDecodedOperand *operand = &operands->each[i];
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
            used |= 1 << rs_register_of(operand->reg.value);
        else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
            used |= 1 << rs_register_of(operand->mem.base) | 1 << rs_register_of(operand->mem.index);
    }
    return used & ~(1 << RS_NO_REGISTER);
}

RsAddress rs_address_of(RsCode *code, const RsInstruction *instruction, const ZydisDecodedOperand *operand,
                        RsRegister scratch)
{
    const ZydisDecodedOperandMem *memory = &operand->mem;
    int64_t displacement = memory->disp.value;
    if (memory->base == ZYDIS_REGISTER_RIP || memory->base == ZYDIS_REGISTER_EIP)
        displacement += rs_next_address(instruction);
    RsAddress address =
        rs_at_sum(rs_register_of(memory->base), rs_register_of(memory->index), memory->scale, displacement);
    if (!rs_fits_32_bits(displacement)) {
        rs_emit_constant(code, scratch, displacement);
        address = rs_at(scratch, 0);
    }
    address.segment = memory->segment == ZYDIS_REGISTER_FS ? RS_FS : RS_NO_SEGMENT;
    address.has_32_bits = instruction->info.address_width == 32;
    return address;
}
