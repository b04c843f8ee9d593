/* Decodes one instruction, with Zydis. */
#ifndef RS_INSTRUCTION_H
#define RS_INSTRUCTION_H

#include "emit.h"

#include <Zydis/Zydis.h>

typedef enum {
    RS_GOES_ON,
    RS_PAUSES, /* goes on, if it does not trap, but ends its block */
    RS_BRANCHES,
    RS_BRANCHES_ON_COUNT,
    RS_JUMPS,
    RS_CALLS,
    RS_JUMPS_INDIRECTLY,
    RS_CALLS_INDIRECTLY,
    RS_RETURNS,
    RS_CALLS_KERNEL,
    RS_REPEATS,
    RS_BEGINS_TRANSACTION,
} RsFlow;

typedef struct {
    uint64_t address;
    const uint8_t *bytes;
    RsFlow flow;
    ZydisDecodedInstruction info;
    ZydisDecoderContext context;
} RsInstruction;

typedef struct {
    ZydisDecodedOperand each[ZYDIS_MAX_OPERAND_COUNT];
} RsOperands;

void rs_decode_init(void);

/* The instruction keeps pointing to `bytes`. */
ZyanStatus rs_decode(RsInstruction *instruction, uint64_t address, const uint8_t *bytes, size_t size);

/* What keeps it from running in a code cache, or NULL. */
const char *rs_unsupported_in(const ZydisDecodedInstruction *info);

enum {
    RS_STATUS_FLAGS = ZYDIS_CPUFLAG_CF | ZYDIS_CPUFLAG_PF | ZYDIS_CPUFLAG_AF | ZYDIS_CPUFLAG_ZF |
    ZYDIS_CPUFLAG_SF | ZYDIS_CPUFLAG_OF
};

/* Those that it always overwrites. */
uint32_t rs_flags_written(const RsInstruction *instruction);

void rs_decode_operands(const RsInstruction *instruction, RsOperands *operands);

/* The general register of which this is a part, or RS_NO_REGISTER. */
RsRegister rs_register_of(ZydisRegister name);

/* A bit for each general register that the instruction uses. */
uint32_t rs_registers_used(const RsInstruction *instruction, const RsOperands *operands);

/* A memory operand, in a form that holds wherever it is emitted. That may first set `scratch`. */
RsAddress rs_address_of(RsCode *code, const RsInstruction *instruction, const ZydisDecodedOperand *operand,
                        RsRegister scratch);

static inline uint64_t rs_next_address(const RsInstruction *instruction)
{
    return instruction->address + instruction->info.length;
}

static inline uint64_t rs_branch_target(const RsInstruction *instruction)
{
    return rs_next_address(instruction) + instruction->info.raw.imm[0].value.s;
}

#endif
