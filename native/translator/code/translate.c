#include "translate.h"

#include "assists.h"
#include "counts.h"
#include "links.h"
#include "logging.h"
#include "lookups.h"
#include "relocate.h"
#include "sites.h"

enum { REPNE_PREFIX = 0xf2, REP_PREFIX = 0xf3 };
enum { ALIGNMENT_FLAG = 0x40000 };

static RsCode *const code = &rs_cache.hot;

typedef struct {
    uint32_t node;
    RsBlock *block;
    RsLogger logger;
    RsRegister borrowed; /* by the current instruction */
} Translation;

static void borrow(Translation *t, RsRegister name)
{
    t->borrowed = name;
    rs_emit_store(code, RS_IN_THREAD(spills[RS_BORROWED]), name);
}

/* Ends the code of an instruction, or of the check that precedes them. */
static void mark(Translation *t)
{
    rs_cache.marks[++rs_cache.mark_count] = (RsMark){
        .end = code->next - rs_cache.nodes[t->node].code,
        .spilled = {RS_NO_REGISTER, t->borrowed, t->logger.cursor, t->logger.address},
    };
    t->borrowed = RS_NO_REGISTER;
}

/* Compares the block with what is now at its address. It leaves as a lookup does. */
static void emit_check(Translation *t)
{
    const uint8_t *changed = rs_new_trap(RS_TRAP_CHANGED, t->node), *bytes = t->block->code;
    uint32_t size = t->block->size_bytes;
    rs_emit_store(code, RS_IN_THREAD(spills[RS_BORROWED]), RS_RCX);
    rs_emit_save_flags(code);
    rs_emit_store_32(code, RS_IN_THREAD(saved_flags), RS_RAX);
    rs_emit_constant(code, RS_RCX, t->block->start);
    /* A JVM turns the check of alignment on for a moment. The check then faults, and is made again. */
    bool goes_by_bytes = size < sizeof(int32_t) || rs_this_thread()->flags & ALIGNMENT_FLAG;
    for (uint32_t at = 0; at < size; at += goes_by_bytes ? 1 : sizeof(int32_t)) {
        int32_t word;
        if (goes_by_bytes) {
            rs_emit_compare_memory_8(code, rs_at(RS_RCX, at), bytes[at]);
        } else {
            uint32_t start = RS_MIN(at, size - sizeof word);
            memcpy(&word, bytes + start, sizeof word);
            rs_emit_compare_memory_32(code, rs_at(RS_RCX, start), word);
        }
        rs_emit_jump(code, RS_IF_NOT_EQUAL, changed);
    }
    rs_emit_load(code, RS_RCX, RS_IN_THREAD(spills[RS_BORROWED]));
    rs_emit_restore_flags(code, RS_FLAGS_IN_AX, true);
}

static void copy(Translation *t, const RsInstruction *instruction)
{
    RsRegister base = rs_base_for(instruction, (uint64_t)code->next, 0);
    if (base == RS_NO_REGISTER) {
        rs_emit_copy(code, instruction, (uint64_t)code->next);
        return;
    }
    borrow(t, base);
    rs_emit_copy_with_base(code, instruction, base);
    rs_emit_load(code, base, RS_IN_THREAD(spills[RS_BORROWED]));
}

static void push_return_address(const RsInstruction *call)
{
    uint64_t address = rs_next_address(call);
    if (rs_fits_32_bits(address)) {
        rs_emit_push_constant(code, address);
        return;
    }
    uint64_t *constant = rs_cache_data(sizeof *constant);
    *constant = address;
    rs_emit_push_memory(code, rs_at_fixed(constant));
}

static void load_target(Translation *t, const RsInstruction *instruction)
{
    borrow(t, RS_RCX);
    if (instruction->flow == RS_RETURNS) {
        rs_emit_pop(code, RS_RCX);
        if (instruction->info.raw.imm[0].size)
            rs_emit_load_address(code, RS_RSP, rs_at(RS_RSP, instruction->info.raw.imm[0].value.u));
        return;
    }
    rs_emit_load_target(code, RS_RCX, instruction);
}

/* `jrcxz` and `loop` reach only 127 bytes, so they go to a jump. */
static void branch_on_count(Translation *t, const RsInstruction *instruction, uint8_t opcode, RsExitKind kind,
                            uint64_t target)
{
    uint8_t *taken = rs_emit_skip_by_count(code, opcode, instruction->info.address_width == 32);
    uint8_t *not_taken = rs_emit_skip(code);
    rs_land(code, taken);
    rs_emit_link(t->node, RS_ALWAYS, kind, t->block->instructions, target);
    rs_land(code, not_taken);
}

static bool compares(const RsInstruction *instruction)
{
    return instruction->info.cpu_flags->modified != 0;
}

/* Only a block of its own can do so, since the first repeat leaves any other. */
static bool repeats_at_once(const RsBlock *block, const RsInstruction *instruction)
{
    return instruction->flow == RS_REPEATS && block->instructions == 1 && !rs_settings.has_memory_detail &&
           !compares(instruction) && instruction->info.address_width == 64;
}

/* As a loop: each repeat is an exit, back to the instruction. */
static void repeat(Translation *t, const RsInstruction *instruction)
{
    const ZydisDecodedInstruction *info = &instruction->info;
    uint32_t count = t->block->instructions;
    branch_on_count(t, instruction, RS_JUMP_IF_NO_COUNT, RS_FALL, rs_next_address(instruction));
    rs_log_repeat(&t->logger);
    for (const uint8_t *byte = instruction->bytes; byte < instruction->bytes + info->length; byte++) {
        if (*byte != REP_PREFIX && *byte != REPNE_PREFIX)
            rs_emit_bytes(code, byte, 1);
    }
    RsAddress one_less = rs_at(RS_RCX, -1);
    one_less.has_32_bits = info->address_width == 32;
    rs_emit_load_address(code, RS_RCX, one_less);
    if (compares(instruction)) {
        RsCondition ends = info->attributes & ZYDIS_ATTRIB_HAS_REPNE ? RS_IF_EQUAL : RS_IF_NOT_EQUAL;
        rs_emit_link(t->node, ends, RS_FALL, count, rs_next_address(instruction));
    }
    rs_emit_last_link(t->node, RS_REPEAT, count - 1, instruction->address);
}

static void go_to(Translation *t, RsExitKind kind, uint64_t target)
{
    bool falls = kind == RS_JUMP && target == t->block->start + t->block->size_bytes;
    rs_emit_last_link(t->node, falls ? RS_FALL : kind, t->block->instructions, target);
}

static void translate_plain(Translation *t, const RsInstruction *instruction)
{
    if (!rs_emit_assist(instruction))
        copy(t, instruction);
}

static void translate_last(Translation *t, const RsInstruction *instruction)
{
    uint64_t next = rs_next_address(instruction), target = rs_branch_target(instruction);
    switch (instruction->flow) {
    case RS_GOES_ON:
    case RS_PAUSES:
        translate_plain(t, instruction);
        go_to(t, RS_FALL, next);
        break;
    case RS_BRANCHES:
        if (target == next)
            go_to(t, RS_FALL, next);
        else
            rs_emit_branch(t->node, instruction->info.opcode & 0xf, target, next);
        break;
    case RS_BRANCHES_ON_COUNT:
        branch_on_count(t, instruction, instruction->info.opcode, target == next ? RS_FALL : RS_TAKEN,
                        target);
        go_to(t, target == next ? RS_FALL : RS_NOT_TAKEN, next);
        break;
    case RS_JUMPS:
        go_to(t, RS_JUMP, target);
        break;
    case RS_CALLS:
        push_return_address(instruction);
        go_to(t, RS_CALL, target);
        break;
    case RS_JUMPS_INDIRECTLY:
    case RS_RETURNS:
        load_target(t, instruction);
        rs_emit_lookup(t->node, instruction->flow == RS_RETURNS ? RS_RETURN : RS_INDIRECT_JUMP);
        break;
    case RS_CALLS_INDIRECTLY:
        load_target(t, instruction);
        push_return_address(instruction);
        rs_emit_lookup(t->node, RS_INDIRECT_CALL);
        break;
    case RS_CALLS_KERNEL:
        rs_emit_trap(code, RS_TRAP_SYSCALL, t->node);
        break;
    case RS_REPEATS:
        if (!repeats_at_once(t->block, instruction)) {
            repeat(t, instruction);
            break;
        }
        rs_cache.nodes[t->node].repeats_at_once = true;
        rs_emit_count_repeats(rs_block_exit(t->block, 0, RS_REPEAT, instruction->address));
        copy(t, instruction);
        go_to(t, RS_FALL, next);
        break;
    case RS_BEGINS_TRANSACTION:
        /* Any transaction may abort at once. */
        rs_emit_constant(code, RS_RAX, 0);
        go_to(t, RS_JUMP, target);
        break;
    }
}

void rs_translate(uint32_t number, const RsDecoded *decoded)
{
    RsNode *node = &rs_cache.nodes[number];
    node->code = code->next;
    node->first_mark = rs_cache.mark_count + 1;
    node->first_link = rs_cache.link_count + 1;
    Translation t = {.node = number, .block = node->block, .borrowed = RS_NO_REGISTER};
    rs_log_init(&t.logger, decoded);
    if (node->may_change) {
        emit_check(&t);
        mark(&t);
    }
    rs_log_block(&t.logger, node->block);
    for (uint32_t i = 0; i < decoded->count; i++) {
        rs_log_instruction(&t.logger, i);
        if (i + 1 < decoded->count)
            translate_plain(&t, &decoded->instructions[i]);
        else
            translate_last(&t, &decoded->instructions[i]);
        mark(&t);
    }
    node->link_count = rs_cache.link_count + 1 - node->first_link;
}

int32_t rs_undo_translation(RsThread *thread, const RsNode *node, uint64_t code_address)
{
    const RsMark *first = &rs_cache.marks[node->first_mark], *found = first;
    while ((uint64_t)node->code + found->end <= code_address)
        found++;
    for (RsSpill spill = 0; spill < RS_SPILLS; spill++) {
        if (found->spilled[spill] != RS_NO_REGISTER)
            thread->registers[found->spilled[spill]] = thread->spills[spill];
    }
    if (node->repeats_at_once && found - first == node->may_change) {
        const RsExit *exit = rs_block_exit(node->block, 0, RS_REPEAT, node->block->start);
        rs_count_exit(thread, exit, -thread->registers[RS_RCX]);
    }
    return found - first - node->may_change;
}
