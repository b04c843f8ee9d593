#include "logging.h"

#include "lanes.h"
#include "sites.h"

enum { MOST_ACCESSES = 4, ALL_REGISTERS = (1 << RS_REGISTERS) - 1 };

static RsCode *const code = &rs_cache.hot;

/* Of each instruction of the block. */
static struct {
    RsOperands operands;
    uint32_t used;
    const ZydisDecodedOperand *accesses[MOST_ACCESSES]; /* reads first */
    uint32_t access_count;
    bool has_lanes;
} facts[RS_BLOCK_INSTRUCTIONS];

static bool touches_memory(const ZydisDecodedInstruction *info)
{
    ZydisInstructionCategory category = info->meta.category;
    return category != ZYDIS_CATEGORY_NOP && category != ZYDIS_CATEGORY_WIDENOP &&
           category != ZYDIS_CATEGORY_PREFETCH && category != ZYDIS_CATEGORY_PREFETCHWT1 &&
           category != ZYDIS_CATEGORY_CLFLUSHOPT && category != ZYDIS_CATEGORY_CLWB &&
           category != ZYDIS_CATEGORY_CLDEMOTE && info->mnemonic != ZYDIS_MNEMONIC_CLFLUSH;
}

/* Reading and writing one place is one access, for which a core waits. */
static bool only_stores(const ZydisDecodedOperand *operand)
{
    return !(operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ);
}

static void study(const RsInstruction *instruction, uint32_t index)
{
    __typeof__(&facts[0]) own = &facts[index];
    rs_decode_operands(instruction, &own->operands);
    own->used = rs_registers_used(instruction, &own->operands) | 1 << RS_RSP;
    own->has_lanes = rs_has_lanes(instruction, &own->operands);
    own->access_count = 0;
    if (own->has_lanes || !touches_memory(&instruction->info))
        return;
    for (uint32_t stores = 0; stores < 2; stores++) {
        for (uint32_t i = 0; i < instruction->info.operand_count; i++) {
            const ZydisDecodedOperand *operand = &own->operands.each[i];
            if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY && operand->mem.type == ZYDIS_MEMOP_TYPE_MEM &&
                only_stores(operand) == stores && own->access_count < MOST_ACCESSES)
                own->accesses[own->access_count++] = operand;
        }
    }
}

void rs_log_init(RsLogger *logger, const RsDecoded *decoded)
{
    *logger = (RsLogger){.decoded = decoded, .cursor = RS_NO_REGISTER, .address = RS_NO_REGISTER};
    for (uint32_t i = 0; rs_settings.has_memory_detail && i < decoded->count; i++)
        study(&decoded->instructions[i], i);
}

static void spill(RsRegister *name, RsSpill slot, uint32_t *unused)
{
    *name = __builtin_ctz(*unused);
    *unused &= *unused - 1;
    rs_emit_store(code, RS_IN_THREAD(spills[slot]), *name);
}

static void unspill(RsRegister *name, RsSpill slot)
{
    rs_emit_load(code, *name, RS_IN_THREAD(spills[slot]));
    *name = RS_NO_REGISTER;
}

/* Starts the longest stretch from instruction `first` on, unless it would have no access. */
static bool begin_stretch(RsLogger *logger, uint32_t first, bool is_repeat)
{
    uint32_t unused = ALL_REGISTERS, unused_to_last = 0;
    for (uint32_t i = first; i < logger->decoded->count; i++) {
        unused &= ~facts[i].used;
        if (__builtin_popcount(unused) < 2 || facts[i].has_lanes ||
            (logger->decoded->instructions[i].flow == RS_REPEATS && !is_repeat))
            break;
        if (facts[i].access_count) {
            logger->last = i;
            unused_to_last = unused;
        }
    }
    if (!unused_to_last)
        return false;
    spill(&logger->cursor, RS_SPILLED_CURSOR, &unused_to_last);
    spill(&logger->address, RS_SPILLED_ADDRESS, &unused_to_last);
    rs_emit_load(code, logger->cursor, RS_IN_THREAD(log.access));
    logger->written = 0;
    return true;
}

static void end_stretch(RsLogger *logger)
{
    rs_emit_load_address(code, logger->cursor, rs_at(logger->cursor, logger->written * sizeof(RsAccess)));
    rs_emit_store(code, RS_IN_THREAD(log.access), logger->cursor);
    unspill(&logger->cursor, RS_SPILLED_CURSOR);
    unspill(&logger->address, RS_SPILLED_ADDRESS);
}

static RsEnding ending_of(const RsInstruction *last)
{
    if (last->flow == RS_JUMPS_INDIRECTLY || last->flow == RS_CALLS_INDIRECTLY)
        return RS_ENDS_INDIRECTLY;
    bool branches = last->flow == RS_BRANCHES || last->flow == RS_BRANCHES_ON_COUNT;
    return branches && rs_branch_target(last) != rs_next_address(last) ? RS_ENDS_CONDITIONALLY
                                                                       : RS_ENDS_PREDICTABLY;
}

void rs_log_block(RsLogger *logger, RsBlock *block)
{
    if (!rs_settings.has_memory_detail)
        return;
    const RsInstruction *last = &logger->decoded->instructions[block->instructions - 1];
    uint32_t entry = rs_describe_block(block, ending_of(last), last->flow == RS_REPEATS);
    bool is_in_stretch = begin_stretch(logger, 0, false);
    if (!is_in_stretch)
        spill(&logger->address, RS_SPILLED_ADDRESS, &(uint32_t){1 << RS_R11});
    rs_emit_load(code, logger->address, RS_IN_THREAD(log.block));
    rs_emit_store_constant_32(code, rs_at(logger->address, 0), entry);
    rs_emit_load_address(code, logger->address, rs_at(logger->address, sizeof entry));
    rs_emit_store(code, RS_IN_THREAD(log.block), logger->address);
    if (!is_in_stretch)
        unspill(&logger->address, RS_SPILLED_ADDRESS);
}

/* Returns the register that then holds the operand's address. */
static RsRegister compute_address(const RsInstruction *instruction, const ZydisDecodedOperand *operand,
                                  RsRegister scratch)
{
    RsAddress at = rs_address_of(code, instruction, operand, scratch);
    bool is_pushed =
        operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN && at.base == RS_RSP && only_stores(operand);
    if (is_pushed)
        at.displacement = -operand->size / 8;
    if (at.segment && at.base != scratch) {
        rs_emit_load(code, scratch, RS_IN_THREAD(fs));
        if (at.base != RS_NO_REGISTER)
            rs_emit_load_address(code, scratch, rs_at_sum(at.base, scratch, 1, 0));
        at = rs_at_sum(scratch, at.index, at.scale, at.displacement);
    }
    if (at.base != RS_NO_REGISTER && at.index == RS_NO_REGISTER && !at.displacement && !at.has_32_bits)
        return at.base;
    rs_emit_load_address(code, scratch, at);
    return scratch;
}

/* The upper half of each site in a log is never written, and so stays 0. */
static void log_accesses(RsLogger *logger, uint32_t index, bool is_repeat)
{
    if (!facts[index].access_count)
        return;
    if (logger->cursor == RS_NO_REGISTER)
        begin_stretch(logger, index, is_repeat);
    const RsInstruction *instruction = &logger->decoded->instructions[index];
    for (uint32_t i = 0; i < facts[index].access_count; i++) {
        const ZydisDecodedOperand *operand = facts[index].accesses[i];
        uint32_t site =
            rs_describe_access(instruction->address, i, RS_MAX(operand->size / 8, 1), only_stores(operand));
        int32_t offset = logger->written++ * sizeof(RsAccess);
        RsRegister address = compute_address(instruction, operand, logger->address);
        rs_emit_store(code, rs_at(logger->cursor, offset + offsetof(RsAccess, address)), address);
        rs_emit_store_constant_32(code, rs_at(logger->cursor, offset + offsetof(RsAccess, site_offset)),
                                  site);
    }
    if (index == logger->last)
        end_stretch(logger);
}

void rs_log_instruction(RsLogger *logger, uint32_t index)
{
    const RsInstruction *instruction = &logger->decoded->instructions[index];
    if (!rs_settings.has_memory_detail || instruction->flow == RS_REPEATS)
        return;
    if (facts[index].has_lanes)
        rs_emit_lanes(instruction, &facts[index].operands);
    log_accesses(logger, index, false);
}

void rs_log_repeat(RsLogger *logger)
{
    if (rs_settings.has_memory_detail)
        log_accesses(logger, logger->decoded->count - 1, true);
}
