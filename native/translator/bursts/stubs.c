#include "stubs.h"

#include "code/relocate.h"

enum { CURSOR = 1 << RS_CURSOR };

/* With rcx, for looking up targets. After a call or return, no program waits for either to come back. */
#define SCRATCH RS_R10

static RsCode *code_of(const RsEmitter *out)
{
    return &out->cache->code;
}

static void mark(RsEmitter *out, uint64_t address, uint32_t saved)
{
    out->address = address;
    out->saved = saved;
    rs_cache_mark(out->cache, address, saved);
}

void rs_emit_at(RsEmitter *out, uint64_t address)
{
    mark(out, address, out->saved);
}

static RsAddress slot_of(RsRegister name)
{
    return rs_at_gs(offsetof(RsLog, saved) + name * sizeof(uint64_t));
}

static void save(RsEmitter *out, RsRegister name)
{
    rs_emit_store(code_of(out), slot_of(name), name);
    mark(out, out->address, out->saved | 1 << name);
}

static void restore(RsEmitter *out, RsRegister name)
{
    rs_emit_load(code_of(out), name, slot_of(name));
    mark(out, out->address, out->saved & ~(1 << name));
}

static void give_back_r11(RsEmitter *out)
{
    if (out->saved & CURSOR) {
        rs_emit_store_32(code_of(out), RS_IN_LOG(cursor), RS_CURSOR);
        restore(out, RS_CURSOR);
    }
}

static void take_cursor(RsEmitter *out)
{
    if (!(out->saved & CURSOR)) {
        rs_emit_store(code_of(out), slot_of(RS_CURSOR), RS_CURSOR);
        rs_emit_load_32(code_of(out), RS_CURSOR, RS_IN_LOG(cursor));
        mark(out, out->address, out->saved | CURSOR);
    }
}

static void prepare_for(RsEmitter *out, const RsInstruction *instruction)
{
    const ZydisDecodedInstruction *info = &instruction->info;
    bool has_only_low_registers = info->encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY &&
                                  !(info->raw.rex.R | info->raw.rex.X | info->raw.rex.B);
    if (has_only_low_registers)
        return;
    RsOperands operands;
    rs_decode_operands(instruction, &operands);
    if (rs_registers_used(instruction, &operands) & CURSOR)
        give_back_r11(out);
}

static RsAddress present_entry(void)
{
    RsAddress entry = rs_at_sum(RS_NO_REGISTER, RS_CURSOR, sizeof(uint32_t), offsetof(RsLog, runs));
    entry.segment = RS_GS;
    return entry;
}

static void note_time(RsCode *code, size_t offset)
{
    rs_emit_read_clock(code);
    rs_emit_store_32(code, rs_at_gs(offset), RS_RAX);
    rs_emit_store_32(code, rs_at_gs(offset + sizeof(uint32_t)), RS_RDX);
}

/* A tracer that is watching on another core answers far sooner than a stop would. */
static void ask(RsCode *code)
{
    rs_emit_constant(code, RS_RAX, 0);
    rs_emit_store(code, RS_IN_LOG(answer), RS_RAX);
    rs_emit_store_constant_32(code, RS_IN_LOG(is_asking), true);
    rs_emit_load_32(code, RS_RDX, RS_IN_LOG(patience));
    const uint8_t *again = code->next;
    rs_emit_load(code, RS_RCX, RS_IN_LOG(answer));
    uint8_t *is_unanswered = rs_emit_skip_by_count(code, RS_JUMP_IF_NO_COUNT, false);
    rs_emit_jump_to(code, RS_RCX);
    rs_land(code, is_unanswered);
    rs_emit_move(code, RS_RCX, RS_RDX);
    uint8_t *gives_up = rs_emit_skip_by_count(code, RS_JUMP_IF_NO_COUNT, false);
    rs_emit_load_address(code, RS_RDX, rs_at(RS_RDX, -1));
    rs_emit_jump(code, RS_ALWAYS, again);
    rs_land(code, gives_up);
}

/* If the tracer has died, the call does no harm, and the thread goes back to its own code. */
void rs_emit_trap(RsCache *cache)
{
    RsEmitter *out = &(RsEmitter){.cache = cache};
    RsCode *code = &cache->code;
    mark(out, RS_AT_EXIT, CURSOR);
    save(out, SCRATCH);
    save(out, RS_RCX);
    rs_emit_load_32(code, RS_RCX, present_entry());
    rs_emit_constant(code, SCRATCH, rs_cache_address(cache, cache->shared->targets));
    rs_emit_load(code, SCRATCH, rs_at_sum(SCRATCH, RS_RCX, sizeof(uint64_t), 0));
    rs_emit_store(code, RS_IN_LOG(target), SCRATCH);

    cache->trap = rs_cache_offset(cache);
    rs_emit_at(out, RS_AT_TARGET);
    give_back_r11(out);
    save(out, RS_RAX);
    save(out, RS_RDX);
    note_time(code, offsetof(RsLog, stopped_at));
    rs_emit_load(code, RS_RAX, RS_IN_LOG(target));
    rs_emit_store(code, RS_IN_LOG(resume), RS_RAX);
    rs_emit_load(code, RS_RAX, slot_of(RS_CURSOR));
    rs_emit_store(code, RS_IN_LOG(resumed_r11), RS_RAX);
    ask(code);

    cache->stop = rs_cache_offset(cache);
    rs_emit_constant(code, RS_RAX, __NR_getpid);
    rs_cache_mark(cache, RS_AT_TARGET, out->saved | CURSOR | RS_CURSOR_IS_IN_LOG);
    rs_emit_system_call(code);

    cache->entry = rs_cache_offset(cache);
    note_time(code, offsetof(RsLog, started_at));
    rs_emit_load(code, RS_RAX, slot_of(RS_RAX));
    rs_emit_load(code, RS_RCX, slot_of(RS_RCX));
    rs_emit_load(code, RS_RDX, slot_of(RS_RDX));
    rs_emit_load(code, SCRATCH, slot_of(SCRATCH));
    rs_emit_load(code, RS_CURSOR, RS_IN_LOG(resumed_r11));
    rs_emit_jump_through(code, RS_IN_LOG(resume));
}

RsEmitter rs_emit_check(RsCache *cache, RsUnit *unit)
{
    RsEmitter out = {.cache = cache};
    RsCode *code = &cache->code;
    unit->check = rs_cache_offset(cache);
    mark(&out, RS_AT_TARGET, CURSOR | 1 << SCRATCH | 1 << RS_RCX);
    rs_emit_load(code, RS_RCX, RS_IN_LOG(target));
    rs_emit_constant(code, SCRATCH, -unit->start);
    rs_emit_load_address(code, RS_RCX, rs_at_sum(RS_RCX, SCRATCH, 1, 0));
    uint8_t *is_ours = rs_emit_skip_by_count(code, RS_JUMP_IF_NO_COUNT, false);
    rs_emit_jump(code, RS_ALWAYS, cache->shared->code + cache->trap);
    unit->jump_end = rs_cache_offset(cache);
    rs_land(code, is_ours);
    restore(&out, SCRATCH);
    restore(&out, RS_RCX);
    unit->body = rs_cache_offset(cache);
    rs_emit_at(&out, unit->start);
    return out;
}

bool rs_hides_test(const RsInstruction *instruction)
{
    enum { CHANGED = RS_STATUS_FLAGS & ~ZYDIS_CPUFLAG_CF };
    return (rs_flags_written(instruction) & CHANGED) == CHANGED &&
           !(instruction->info.cpu_flags->tested & CHANGED);
}

/* In 16 bits, so that code without any test goes round in the log, and not beyond it. */
void rs_emit_advance(RsEmitter *out)
{
    take_cursor(out);
    rs_emit_load_address_16(code_of(out), RS_CURSOR, rs_at(RS_CURSOR, 1));
}

uint8_t *rs_emit_advance_and_test(RsEmitter *out)
{
    _Static_assert(RS_BURST_ENTRIES == 1 << 15, "a full log is told by the cursor's sign");
    take_cursor(out);
    rs_emit_increment_16(code_of(out), RS_CURSOR);
    rs_emit_jump(code_of(out), RS_IF_NEGATIVE, code_of(out)->next);
    return code_of(out)->next;
}

void rs_emit_instruction(RsEmitter *out, const RsInstruction *instruction)
{
    RsCode *code = code_of(out);
    prepare_for(out, instruction);
    uint64_t runs_at = rs_cache_address(out->cache, code->next);
    RsRegister base = rs_base_for(instruction, runs_at, CURSOR);
    if (base == RS_NO_REGISTER) {
        rs_emit_copy(code, instruction, runs_at);
        rs_emit_at(out, rs_next_address(instruction));
        return;
    }
    save(out, base);
    rs_emit_copy_with_base(code, instruction, base);
    rs_emit_at(out, rs_next_address(instruction));
    restore(out, base);
}

static void log_run(RsEmitter *out, uint32_t run)
{
    take_cursor(out);
    rs_emit_store_constant_32(code_of(out), present_entry(), run);
}

static void jump_for(RsCache *cache, RsCondition condition, uint32_t run)
{
    cache->shared->targets[run] = cache->runs[run].target;
    rs_emit_movable_jump(&cache->code, condition, cache->shared->code);
    cache->runs[run].jump_end = rs_cache_offset(cache);
}

void rs_emit_exit(RsEmitter *out, RsCondition condition, uint32_t run)
{
    log_run(out, run);
    jump_for(out->cache, condition, run);
}

/* The address follows the jump that comes next. */
static void place_return_address(RsCode *code, uint8_t *push_end, const RsInstruction *call)
{
    uint64_t address = rs_next_address(call);
    code->next = (uint8_t *)RS_ROUND_UP(code->next, sizeof address);
    rs_redirect(push_end, code->next);
    rs_emit_bytes(code, (const uint8_t *)&address, sizeof address);
}

void rs_emit_call(RsEmitter *out, const RsInstruction *call, uint32_t run)
{
    log_run(out, run);
    uint8_t *push_end = rs_emit_push_relative(code_of(out));
    rs_emit_at(out, rs_branch_target(call));
    jump_for(out->cache, RS_ALWAYS, run);
    place_return_address(code_of(out), push_end, call);
}

static void look_up_target(RsEmitter *out)
{
    RsCache *cache = out->cache;
    RsCode *code = &cache->code;
    int32_t to_trap = cache->shared->code + cache->trap - (uint8_t *)cache->shared->lookups;
    save(out, SCRATCH);
    rs_emit_move_16(code, SCRATCH, RS_RCX);
    rs_emit_constant(code, RS_RCX, rs_cache_address(cache, cache->shared->lookups));
    rs_emit_load_32(code, SCRATCH, rs_at_sum(RS_RCX, SCRATCH, sizeof(uint32_t), 0));
    rs_emit_load_address(code, RS_RCX, rs_at_sum(RS_RCX, SCRATCH, 1, to_trap));
    rs_emit_jump_to(code, RS_RCX);
}

/* The stack changes last, so that until then the branch can be taken back. */
void rs_emit_indirect_branch(RsEmitter *out, const RsInstruction *branch, uint32_t run)
{
    RsCode *code = code_of(out);
    uint8_t *push_end = NULL;
    prepare_for(out, branch);
    save(out, RS_RCX);
    if (branch->flow == RS_RETURNS)
        rs_emit_load(code, RS_RCX, rs_at(RS_RSP, 0));
    else
        rs_emit_load_target(code, RS_RCX, branch);
    rs_emit_store(code, RS_IN_LOG(target), RS_RCX);
    log_run(out, run);
    if (branch->flow == RS_RETURNS)
        rs_emit_load_address(code, RS_RSP, rs_at(RS_RSP, sizeof(uint64_t) + branch->info.raw.imm[0].value.u));
    else if (branch->flow == RS_CALLS_INDIRECTLY)
        push_end = rs_emit_push_relative(code);
    rs_emit_at(out, RS_AT_TARGET);
    look_up_target(out);
    if (push_end)
        place_return_address(code, push_end, branch);
}
