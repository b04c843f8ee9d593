/* Reads the program's instructions, with Zydis. */
#ifndef RS_DECODE_H
#define RS_DECODE_H

#include "emit.h"

#include <Zydis/Zydis.h>

/* As in Valgrind, so that both engines cut code into the same blocks. */
enum { RS_BLOCK_INSTRUCTIONS = 60 };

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

/* Why there is no instruction to run. */
typedef enum { RS_NOT_EXECUTABLE, RS_ILLEGAL, RS_UNSUPPORTED } RsObstacle;

typedef struct {
    uint32_t count, size_bytes;
    bool may_change; /* without a system call that tells us */
    uint8_t code[RS_BLOCK_INSTRUCTIONS * ZYDIS_MAX_INSTRUCTION_LENGTH], lengths[RS_BLOCK_INSTRUCTIONS];
    RsInstruction instructions[RS_BLOCK_INSTRUCTIONS];
    /* If the count is 0: */
    RsObstacle obstacle;
    uint32_t readable_bytes;
    const char *unsupported;
} RsDecoded;

typedef struct {
    ZydisDecodedOperand each[ZYDIS_MAX_OPERAND_COUNT];
} RsOperands;

void rs_decode_init(void);

/* Up to the first instruction that ends a block, or to before one that cannot run. Valid until the next call.
 */
const RsDecoded *rs_decode_block(uint64_t address);

/* Whether the code there may read a status flag before it has written them all. */
bool rs_flags_are_live(uint64_t address);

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
