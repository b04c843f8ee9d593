#include "lanes.h"

#include "assists.h"
#include "processor.h"
#include "sites.h"
#include "turns.h"

enum { MOST_LANES = 16, NO_VECTOR = -1 };

typedef struct {
    RsRegister base, index;
    int32_t index_vector, mask;
    int64_t displacement;
    uint32_t scale, index_bytes, lane_bytes, count;
    bool is_in_fs, has_mask_register;
    uint32_t sites[MOST_LANES];
} Lanes;

static bool is_masked_move(ZydisMnemonic name)
{
    return name == ZYDIS_MNEMONIC_VMASKMOVPS || name == ZYDIS_MNEMONIC_VMASKMOVPD ||
           name == ZYDIS_MNEMONIC_VPMASKMOVD || name == ZYDIS_MNEMONIC_VPMASKMOVQ;
}

static const ZydisDecodedOperand *find_memory(const RsInstruction *instruction, const RsOperands *operands)
{
    for (uint32_t i = 0; i < instruction->info.operand_count; i++) {
        if (operands->each[i].type == ZYDIS_OPERAND_TYPE_MEMORY)
            return &operands->each[i];
    }
    return NULL;
}

bool rs_has_lanes(const RsInstruction *instruction, const RsOperands *operands)
{
    const ZydisDecodedOperand *memory = find_memory(instruction, operands);
    return memory &&
           (memory->mem.type == ZYDIS_MEMOP_TYPE_VSIB || is_masked_move(instruction->info.mnemonic));
}

static bool is_selected(const RsThread *thread, const Lanes *lanes, uint32_t lane)
{
    if (lanes->has_mask_register)
        return rs_saved_mask(thread->vectors, lanes->mask) >> lane & 1;
    return rs_saved_lane(thread->vectors, lanes->mask, lane, lanes->lane_bytes) < 0;
}

static void log_lanes(RsThread *thread, const void *detail)
{
    const Lanes *lanes = detail;
    uint64_t start = lanes->displacement + (lanes->is_in_fs ? thread->fs : 0);
    if (lanes->base != RS_NO_REGISTER)
        start += thread->registers[lanes->base];
    if (lanes->index != RS_NO_REGISTER)
        start += thread->registers[lanes->index] * lanes->scale;
    for (uint32_t lane = 0; lane < lanes->count; lane++) {
        uint64_t offset = lane * lanes->lane_bytes;
        if (lanes->index_vector != NO_VECTOR)
            offset = rs_saved_lane(thread->vectors, lanes->index_vector, lane, lanes->index_bytes) *
                     (uint64_t)lanes->scale;
        if (is_selected(thread, lanes, lane))
            *thread->log.access++ = (RsAccess){start + offset, lanes->sites[lane]};
    }
    if (thread->log.access - rs_turn_start(&thread->stream).access > RS_BATCH_ENTRIES)
        rs_thread_withhold_budget(thread);
}

void rs_emit_lanes(const RsInstruction *instruction, const RsOperands *operands)
{
    const ZydisDecodedInstruction *info = &instruction->info;
    const ZydisDecodedOperand *memory = find_memory(instruction, operands);
    bool is_gather = memory->mem.type == ZYDIS_MEMOP_TYPE_VSIB;
    bool has_mask_register = info->encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX;
    Lanes *lanes = rs_cache_data(sizeof *lanes);
    *lanes = (Lanes){
        .base = rs_register_of(memory->mem.base),
        .index = rs_register_of(memory->mem.index),
        .index_vector = is_gather ? ZydisRegisterGetId(memory->mem.index) : NO_VECTOR,
        .mask = ZydisRegisterGetId(operands->each[is_gather && !has_mask_register ? 2 : 1].reg.value),
        .displacement = memory->mem.disp.value +
                        (memory->mem.base == ZYDIS_REGISTER_RIP ? rs_next_address(instruction) : 0),
        .scale = memory->mem.scale,
        .index_bytes = info->opcode & 1 ? sizeof(int64_t) : sizeof(int32_t),
        .lane_bytes = memory->element_size / 8,
        .is_in_fs = memory->mem.segment == ZYDIS_REGISTER_FS,
        .has_mask_register = has_mask_register,
    };
    lanes->count =
        info->avx.vector_length / 8 / RS_MAX(lanes->lane_bytes, is_gather ? lanes->index_bytes : 0);
    for (uint32_t lane = 0; lane < lanes->count; lane++)
        lanes->sites[lane] =
            rs_describe_access(instruction->address, lane, lanes->lane_bytes, memory == operands->each);
    rs_emit_call(log_lanes, lanes);
}
