#include "decode.h"

#include "switch.h"
#include "system/mappings.h"

enum { LOOK_AHEAD_INSTRUCTIONS = 24 };

/* New instructions come with a VEX, EVEX or REX2 prefix. Any other is as illegal to the processor. */
static bool may_be_new(const uint8_t *bytes)
{
    return bytes[0] == 0xc4 || bytes[0] == 0xc5 || bytes[0] == 0x62 || bytes[0] == 0xd5;
}

static size_t fetch(uint8_t *bytes, uint64_t address, uint64_t end, size_t most_bytes)
{
    size_t size = RS_MIN(end - address, most_bytes);
    return size - rs_copy(bytes, (const void *)address, size);
}

static bool decode_next(RsDecoded *block, uint64_t start)
{
    RsInstruction *instruction = &block->instructions[block->count];
    const uint8_t *bytes = block->code + block->size_bytes;
    ZyanStatus status =
        rs_decode(instruction, start + block->size_bytes, bytes, block->readable_bytes - block->size_bytes);
    if (status == ZYDIS_STATUS_NO_MORE_DATA) {
        block->obstacle = RS_NOT_EXECUTABLE;
        return false;
    }
    if (ZYAN_FAILED(status))
        block->unsupported = may_be_new(bytes) ? "an instruction that the decoder lacks" : NULL;
    else
        block->unsupported = rs_unsupported_in(&instruction->info);
    if (ZYAN_FAILED(status) || block->unsupported) {
        block->obstacle = block->unsupported ? RS_UNSUPPORTED : RS_ILLEGAL;
        return false;
    }
    block->size_bytes += block->lengths[block->count++] = instruction->info.length;
    return instruction->flow == RS_GOES_ON && block->count < RS_BLOCK_INSTRUCTIONS;
}

const RsDecoded *rs_decode_block(uint64_t address)
{
    static RsDecoded block;
    RsExecutable range = rs_executable_from(address);
    block.count = block.size_bytes = 0;
    block.readable_bytes = fetch(block.code, address, range.end, sizeof block.code);
    while (decode_next(&block, address)) {
    }
    block.may_change = address + block.size_bytes > range.fixed_end;
    return &block;
}

/* The calling convention is no help: hand-written code does return results in flags. */
bool rs_flags_are_live(uint64_t address)
{
    uint32_t unwritten = RS_STATUS_FLAGS;
    for (uint32_t i = 0; i < LOOK_AHEAD_INSTRUCTIONS; i++) {
        uint8_t bytes[ZYDIS_MAX_INSTRUCTION_LENGTH];
        size_t size = fetch(bytes, address, rs_executable_from(address).fixed_end, sizeof bytes);
        RsInstruction instruction;
        if (ZYAN_FAILED(rs_decode(&instruction, address, bytes, size)) ||
            instruction.info.cpu_flags->tested & unwritten)
            return true;
        if (!(unwritten &= ~rs_flags_written(&instruction)))
            return false;
        if (instruction.flow == RS_JUMPS || instruction.flow == RS_CALLS)
            address = rs_branch_target(&instruction);
        else if (instruction.flow == RS_GOES_ON)
            address = rs_next_address(&instruction);
        else
            return true;
    }
    return true;
}
