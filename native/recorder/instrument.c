/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "instrument.h"

#include "arch.h"
#include "counters.h"
#include "emit.h"
#include "logger.h"
#include "probes.h"
#include "sites.h"
#include "streams.h"

#include "pub_tool_aspacemgr.h"

typedef struct {
    IRSB *in, *out;
    RsBlock *block;
    UInt started;     /* instructions, the current one included */
    Bool swaps;       /* the current instruction has a compare-and-swap */
    Int closing_exit; /* the statement of a last side exit after which nothing can fault, or -1 */
    UInt paid;        /* instructions taken from the budget */
    UInt exits;       /* with a fixed target, so far */
    Bool is_first_translation;
} Translation;

static Bool divides(const IRStmt *statement)
{
    const IRExpr *value = statement->tag == Ist_WrTmp ? statement->Ist.WrTmp.data : NULL;
    return value && value->tag == Iex_Binop && rs_arch_traps(value->Iex.Binop.op);
}

static Bool can_fault(const IRStmt *statement)
{
    switch (statement->tag) {
    case Ist_WrTmp:
        return statement->Ist.WrTmp.data->tag == Iex_Load || divides(statement);
    case Ist_Exit:
        return rs_is_fault(statement->Ist.Exit.jk);
    case Ist_NoOp:
    case Ist_IMark:
    case Ist_AbiHint:
    case Ist_Put:
        return False;
    default:
        return True;
    }
}

static Int find_closing_exit(const IRSB *in)
{
    if (in->next->tag != Iex_Const || rs_is_fault(in->jumpkind))
        return -1;
    for (Int i = in->stmts_used - 1; i >= 0 && in->stmts[i]->tag != Ist_IMark && !can_fault(in->stmts[i]);
         i--) {
        if (in->stmts[i]->tag == Ist_Exit)
            return i;
    }
    return -1;
}

/* VEX sets it to the closing branch's address, though each way out sets it again. */
static void trim_program_counter(IRSB *in, Int closing_exit)
{
    for (Int i = closing_exit - 1; i >= 0 && in->stmts[i]->tag != Ist_Exit && !can_fault(in->stmts[i]); i--) {
        if (in->stmts[i]->tag == Ist_Put && in->stmts[i]->Ist.Put.offset == in->offsIP)
            in->stmts[i] = IRStmt_NoOp();
    }
}

static RsBlock *find_block(const IRSB *in, Int first)
{
    UChar lengths[RS_MAX_BLOCK_INSTRUCTIONS];
    UInt instructions = 0;
    Bool faults = rs_is_fault(in->jumpkind);
    Addr start = in->stmts[first]->Ist.IMark.addr, expected = start;
    for (Int i = first; i < in->stmts_used; i++) {
        faults |= can_fault(in->stmts[i]);
        /* An instruction that VEX cannot decode has no length. */
        if (in->stmts[i]->tag != Ist_IMark || !in->stmts[i]->Ist.IMark.len)
            continue;
        tl_assert(in->stmts[i]->Ist.IMark.addr == expected && instructions < RS_MAX_BLOCK_INSTRUCTIONS);
        expected += lengths[instructions++] = in->stmts[i]->Ist.IMark.len;
    }
    RsBlock *block = rs_block_intern(start, (const UChar *)start, lengths, instructions);
    rs_known(block)->can_fault = faults;
    return block;
}

/* The exit from the current instruction to a fixed target. A conditional branch has an `other` target. */
static RsExit *fixed_exit(Translation *t, IRJumpKind jump, Addr target, Addr other)
{
    RsBlock *block = t->block;
    if (!t->is_first_translation)
        return rs_exits[rs_known(block)->first_exit + t->exits++];

    UInt completed = t->started, size = block->lengths[completed - 1];
    Addr here = rs_block_address(block, completed - 1), after = here + size;
    RsExitKind kind;
    if (jump == Ijk_Call && rs_arch_calls((const UChar *)here)) {
        kind = RS_CALL;
    } else if (jump == Ijk_Ret) {
        kind = RS_RETURN;
    } else if (jump >= Ijk_Sys_syscall) {
        kind = RS_SYSCALL;
    } else if (rs_arch_repeats((const UChar *)here, size) || t->swaps) {
        /* VEX runs a `rep` once per repeat, and retries an atomic instruction that lost a race. */
        completed -= target == here;
        kind = target == here && !t->swaps ? RS_REPEAT : RS_FALL;
    } else if (other && other != target) {
        kind = target == after ? RS_NOT_TAKEN : RS_TAKEN;
    } else {
        kind = target == after ? RS_FALL : RS_JUMP;
    }
    RsExit *exit = rs_exit_new(block, completed, kind, target);
    if (!t->exits++)
        rs_known(block)->first_exit = exit->id;
    return exit;
}

static void pay_exactly(Translation *t, UInt instructions)
{
    if (t->paid != instructions)
        rs_emit_add_to_budget(t->out, rs_word((Long)t->paid - instructions));
    t->paid = instructions;
}

/* The current instruction is the earliest that can have faulted. */
static void open_here(Translation *t)
{
    rs_emit_put(t->out, RS_SHADOW(position), rs_word(RS_OPEN_POSITION(t->block, t->started - 1)));
}

static void close_block(Translation *t)
{
    if (rs_known(t->block)->can_fault)
        rs_emit_put(t->out, RS_SHADOW(position), rs_word(0));
}

static void leave_by(Translation *t, const RsExit *exit)
{
    rs_probe_exit(t->out, exit->id, RS_PROBE_TOUCHES | (rs_known(t->block)->can_fault ? RS_PROBE_CLOSES : 0));
    pay_exactly(t, exit->instructions);
}

/* The exit before this one was counted as taken, but was not. */
static void leave_by_next(Translation *t, const RsExit *exit)
{
    rs_probe_exit(t->out, exit->id, exit->id % RS_GROUP_SIZE ? 0 : RS_PROBE_TOUCHES);
}

static void enter(Translation *t)
{
    rs_probe_entry(t->out, t->block);
    t->paid = t->block->instructions;
    if (rs_settings.from_function && rs_starts_function(t->block->location, rs_settings.from_function))
        rs_modifies_shadow(RS_EMIT_CALL(t->out, rs_streams_trigger, mkIRExprVec_0()), sizeof(RsShadow));
}

/* Rare: the block goes on after this exit, so everything here depends on its guard. */
static void add_inner_exit(Translation *t, IRStmt *statement)
{
    IRExpr *guard = statement->Ist.Exit.guard;
    const RsExit *exit = fixed_exit(t, statement->Ist.Exit.jk, statement->Ist.Exit.dst->Ico.U64, 1);
    rs_emit_add_to_counter(t->out, exit->id, rs_emit_value(t->out, IRExpr_Unop(Iop_1Uto64, guard)));
    rs_emit_touch(t->out, exit->id);
    if (t->paid != exit->instructions)
        rs_emit_add_to_budget(
            t->out, rs_emit_choice(t->out, guard, rs_word(t->paid - exit->instructions), rs_word(0)));
    close_block(t);
    addStmtToIRSB(t->out, statement);
    if (rs_known(t->block)->can_fault)
        open_here(t);
}

/* Most blocks end in a conditional branch. Counting before and after it leaves its guard alone. */
static void add_closing_exit(Translation *t, IRStmt *statement)
{
    Addr side_target = statement->Ist.Exit.dst->Ico.U64, last_target = t->in->next->Iex.Const.con->Ico.U64;
    RsExit *side = fixed_exit(t, statement->Ist.Exit.jk, side_target, last_target);
    const RsExit *last = fixed_exit(t, t->in->jumpkind, last_target, side_target);
    rs_counting(side)->includes_next = True;
    leave_by(t, side);
    addStmtToIRSB(t->out, statement);
    leave_by_next(t, last);
    pay_exactly(t, last->instructions);
}

static void add_computed_exit(Translation *t)
{
    RsBlock *block = t->block;
    IRJumpKind jump = t->in->jumpkind;
    rs_known(block)->indirect_kind = jump == Ijk_Call  ? RS_INDIRECT_CALL
                                     : jump == Ijk_Ret ? RS_RETURN
                                                       : RS_INDIRECT_JUMP;
    UInt shortcuts =
        jump == Ijk_Boring || jump == Ijk_Call || jump == Ijk_Ret ? rs_known(block)->shortcuts : 0;
    if (shortcuts)
        leave_by(t, rs_exits[rs_known(block)->first_shortcut]);
    for (UInt id = rs_known(block)->first_shortcut; id < rs_known(block)->first_shortcut + shortcuts; id++) {
        Addr target = rs_exits[id]->target_address;
        IRExpr *matches = rs_emit_binary(t->out, Iop_CmpEQ64, t->in->next, rs_word(target));
        addStmtToIRSB(t->out, IRStmt_Exit(matches, Ijk_Boring, IRConst_U64(target), t->in->offsIP));
        leave_by_next(t, rs_exits[id + 1]);
    }
    RS_EMIT_CALL(t->out, rs_count_indirect, mkIRExprVec_2(rs_word((Addr)block), t->in->next));
    if (!shortcuts)
        close_block(t);
}

/* The reader tells from these bytes why the program got SIGILL. */
static void report_undecoded(Addr address)
{
    static RsBuffer payload;
    RsLocation location = rs_locate(address);
    SizeT size = 15;
    while (size && !VG_(am_is_valid_for_client)(address, size, VKI_PROT_READ))
        size--;
    rs_put_number(&payload, rs_define_module(location.module));
    rs_put_number(&payload, location.address);
    rs_put_number(&payload, rs_define_function(location.module, rs_function_at(location)));
    rs_put_bytes(&payload, (const void *)address, size);
    rs_output_chunk("UNDE", &payload);
    rs_output_flush();
}

static void add_last_exit(Translation *t)
{
    IRJumpKind jump = t->in->jumpkind;
    if (rs_is_fault(jump)) {
        /* The block stays open, as after any other fault. */
        open_here(t);
        if (jump == Ijk_NoDecode)
            RS_EMIT_CALL(t->out, report_undecoded,
                         mkIRExprVec_1(rs_word(rs_block_address(t->block, t->started - 1))));
    } else if (t->in->next->tag == Iex_Const) {
        leave_by(t, fixed_exit(t, jump, t->in->next->Iex.Const.con->Ico.U64, 0));
    } else {
        add_computed_exit(t);
    }
}

static RsEnding ending_of(const Translation *t)
{
    if (t->in->next->tag != Iex_Const)
        return t->in->jumpkind == Ijk_Ret ? RS_ENDS_PREDICTABLY : RS_ENDS_INDIRECTLY;
    if (t->closing_exit < 0)
        return RS_ENDS_PREDICTABLY;
    RsExitKind kind = rs_exits[rs_known(t->block)->first_exit + t->exits - 1]->kind;
    return kind == RS_TAKEN || kind == RS_NOT_TAKEN ? RS_ENDS_CONDITIONALLY : RS_ENDS_PREDICTABLY;
}

IRSB *rs_instrument(IRSB *in)
{
    Translation t = {.in = in, .out = deepCopyIRSBExceptStmts(in), .closing_exit = find_closing_exit(in)};

    /* What precedes the first instruction is Valgrind's check for self-modifying code. */
    Int i = 0;
    for (; i < in->stmts_used && in->stmts[i]->tag != Ist_IMark; i++)
        addStmtToIRSB(t.out, in->stmts[i]);
    if (i == in->stmts_used)
        return t.out;

    if (rs_options.compact) {
        rs_arch_trim(in);
        trim_program_counter(in, t.closing_exit);
    }
    t.block = find_block(in, i);
    t.is_first_translation = !rs_known(t.block)->first_exit;
    enter(&t);
    RsLogger logger = {.out = t.out};
    if (rs_settings.has_memory_detail)
        rs_log_entry(&logger, in, t.block);
    for (; i < in->stmts_used; i++) {
        IRStmt *statement = in->stmts[i];
        if (rs_settings.has_memory_detail)
            rs_log_statement(&logger, in, statement);
        if (statement->tag == Ist_IMark) {
            t.started++;
            t.swaps = False;
        } else if (statement->tag == Ist_CAS) {
            t.swaps = True;
        } else if (divides(statement)) {
            /* VEX keeps the program counter exact only where memory is accessed. */
            open_here(&t);
        }

        if (i == t.closing_exit)
            add_closing_exit(&t, statement);
        else if (statement->tag == Ist_Exit && !rs_is_fault(statement->Ist.Exit.jk))
            add_inner_exit(&t, statement);
        else
            addStmtToIRSB(t.out, statement);
    }
    if (rs_settings.has_memory_detail) {
        rs_log_commit(&logger);
        rs_describe_block(t.block, ending_of(&t), logger.repeats);
    }
    if (t.closing_exit < 0)
        add_last_exit(&t);
    return t.out;
}
