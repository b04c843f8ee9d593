/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tracing.h"

#include "accesses.h"
#include "arch.h"
#include "batches.h"
#include "code.h"
#include "emit.h"
#include "state.h"
#include "words.h"

#ifdef VGA_amd64
#include "libvex_guest_amd64.h"
#endif

typedef struct {
    IRSB *out;
    const RsCode *block;
    IRExpr *cursor; /* as the block found it */
    UInt accesses;
    UInt started; /* instructions, the current one included */
    Addr address; /* of the current instruction */
    UInt size_bytes;
    RsMarkedSite *site; /* or NULL */
    Bool repeats, swaps;
    UInt committed_tag;               /* of the block's word, if that is what the log ends in; otherwise 0 */
    IRExpr *borrowed, *borrowed_word; /* a place on the stack and what it held; see `borrow_stack` */
} Translation;

static IRExpr *slot(Translation *t, UInt word, UInt byte)
{
    return rs_emit_binary(t->out, Iop_Add64, t->cursor, rs_word(word * sizeof(ULong) + byte));
}

static void enter(Translation *t)
{
    IRExpr *is_full = rs_emit_binary(t->out, Iop_CmpLE64U, rs_emit_get(t->out, RS_SHADOW(limit)),
                                     rs_emit_get(t->out, RS_SHADOW(cursor)));
    IRDirty *call = RS_EMIT_CALL(t->out, rs_batch_is_full, mkIRExprVec_0());
    call->guard = is_full;
    rs_modifies_shadow(call, sizeof(RsShadow));
    t->cursor = rs_emit_get(t->out, RS_SHADOW(cursor));
}

static IRExpr *add_to_left(Translation *t, IRExpr *amount)
{
    IRExpr *counter = rs_word((Addr)&t->site->left);
    IRExpr *before = rs_emit_value(t->out, IRExpr_Load(Iend_LE, Ity_I64, counter));
    IRExpr *after = rs_emit_binary(t->out, Iop_Add64, before, amount);
    rs_emit_store(t->out, counter, after);
    return after;
}

static void start_instruction(Translation *t, Addr address, UInt size)
{
    RsLocation location = t->block->location;
    location.address += address - t->block->start;
    t->address = address;
    t->size_bytes = size;
    t->site = rs_marked_site(location);
    t->repeats = rs_arch_repeats((const UChar *)address, size);
    t->swaps = False;
    if (t->site) {
        IRExpr *is_due = rs_emit_binary(t->out, Iop_CmpEQ64, add_to_left(t, rs_word(-1)), rs_word(0));
        IRExpr **arguments = mkIRExprVec_2(rs_word((Addr)t->site), rs_word(t->started));
        IRDirty *call = RS_EMIT_CALL(t->out, rs_batch_has_marker, arguments);
        call->guard = is_due;
        rs_modifies_shadow(call, sizeof(RsShadow));
    }
    t->started++;
}

/* The tag is stored over the address's top bytes, so that no wild address can pass for a block. */
static void log_access(Translation *t, RsIrAccess access)
{
    IRExpr *address =
        access.guard ? rs_emit_choice(t->out, access.guard, access.address, rs_word(0)) : access.address;
    UShort tag = (t->started - 1) << RS_TAG_INDEX_SHIFT | (access.writes ? RS_TAG_STORES : 0);
    rs_emit_store(t->out, slot(t, t->accesses, 0), address);
    rs_emit_store(t->out, slot(t, t->accesses, RS_TAG_SHIFT / 8), IRExpr_Const(IRConst_U16(tag)));
    t->committed_tag = 0;
    tl_assert(++t->accesses < RS_MAX_BLOCK_WORDS);
}

static IRExpr *is_watched(Translation *t)
{
    IRExpr *flag = rs_emit_value(t->out, IRExpr_Load(Iend_LE, Ity_I64, rs_word((Addr)&rs_state_is_watched)));
    return rs_emit_binary(t->out, Iop_CmpNE64, flag, rs_word(0));
}

/* A checkpoint needs each page as it was, and the log is read only after the store. */
static void watch_access(Translation *t, RsIrAccess access)
{
    if (!access.writes && access.size_bytes <= RS_SHORT_LOAD_BYTES)
        return;
    IRExpr *size = rs_word(access.size_bytes), *guard = is_watched(t);
    if (access.guard)
        size = rs_emit_choice(t->out, access.guard, size, rs_word(0));
    IRExpr **arguments = mkIRExprVec_3(access.address, size, rs_word(access.writes));
    RS_EMIT_CALL(t->out, rs_state_before_access, arguments)->guard = guard;
}

/* VEX tests a register's bit by way of the stack, where a processor leaves nothing. That would show in the
 * padding of what the program copies later, so the word is put back after the instruction. */
static void borrow_stack(Translation *t, IRExpr *address)
{
    const UChar *end = (const UChar *)t->address + t->size_bytes;
    Bool is_bit_test = t->size_bytes >= 3 && end[-3] == 0x0f && (end[-2] & 0xe7) == 0xa3 && end[-1] >= 0xc0;
    for (const UChar *prefix = (const UChar *)t->address; prefix < end - 3; prefix++)
        is_bit_test &= *prefix == 0x66 || (*prefix & 0xf0) == 0x40;
    if (!is_bit_test || t->borrowed)
        return;
    t->borrowed = address;
    t->borrowed_word = rs_emit_value(t->out, IRExpr_Load(Iend_LE, Ity_I64, address));
}

static void restore_stack(Translation *t)
{
    if (t->borrowed)
        rs_emit_store(t->out, t->borrowed, t->borrowed_word);
    t->borrowed = NULL;
}

/* After a call by which VEX asks the machine. Some return the answer, and some put it into the registers. */
static void watch_answer(Translation *t, const IRDirty *call)
{
#ifdef VGA_amd64
    const HChar *name = call->cee->name;
    if (!VG_STREQ(name, "chance") && !VG_(strstr)(name, "CPUID") && !VG_(strstr)(name, "RDTSCP"))
        return;
#define GET(name) rs_emit_value(t->out, IRExpr_Get(offsetof(VexGuestAMD64State, guest_##name), Ity_I64))
    IRExpr *first = call->tmp == IRTemp_INVALID ? GET(RAX) : IRExpr_RdTmp(call->tmp);
    IRExpr **arguments = mkIRExprVec_5(rs_word(t->address), first, GET(RBX), GET(RCX), GET(RDX));
    IRExpr *guard = is_watched(t);
    RS_EMIT_CALL(t->out, rs_state_answer, arguments)->guard = guard;
#endif
}

/* Before each way out. If that is not taken, what follows overwrites the word. A block that faults has
 * committed nothing, so the log lacks the instructions that it completed. */
static void log_block(Translation *t, Addr target, IRExpr *guard)
{
    /* VEX runs a `rep` once per repeat, and retries an atomic instruction that lost a race. */
    Bool goes_again = target == t->address && (t->repeats || t->swaps);
    if (goes_again && t->site)
        add_to_left(t, guard ? rs_emit_value(t->out, IRExpr_Unop(Iop_1Uto64, guard)) : rs_word(1));
    UInt tag = RS_TAG_IS_BLOCK | (t->started - goes_again) | (goes_again && t->repeats ? RS_TAG_REPEATS : 0);
    if (tag == t->committed_tag)
        return;
    t->committed_tag = tag;
    ULong word = (ULong)tag << RS_TAG_SHIFT | RS_BLOCK_ADDRESS(t->block->id);
    rs_emit_store(t->out, slot(t, t->accesses, 0), rs_word(word));
    rs_emit_put(t->out, RS_SHADOW(cursor), slot(t, t->accesses + 1, 0));
}

static const RsCode *code_of(const IRSB *in)
{
    UChar lengths[RS_COUNT_MASK];
    UInt instructions = 0;
    Addr start = 0;
    for (Int i = 0; i < in->stmts_used; i++) {
        const IRStmt *statement = in->stmts[i];
        if (statement->tag != Ist_IMark)
            continue;
        if (!start)
            start = statement->Ist.IMark.addr;
        /* An instruction that VEX cannot decode has no length. */
        if (statement->Ist.IMark.len) {
            tl_assert(instructions < RS_COUNT_MASK);
            lengths[instructions++] = statement->Ist.IMark.len;
        }
    }
    return rs_code_add(start, (const UChar *)start, lengths, instructions);
}

IRSB *rs_trace(IRSB *in)
{
    Translation t = {.out = deepCopyIRSBExceptStmts(in)};

    /* What precedes the first instruction is Valgrind's check for self-modifying code. */
    Int i = 0;
    for (; i < in->stmts_used && in->stmts[i]->tag != Ist_IMark; i++)
        addStmtToIRSB(t.out, in->stmts[i]);
    if (i == in->stmts_used)
        return t.out;

    rs_arch_trim(in);
    t.block = code_of(in);
    enter(&t);
    for (; i < in->stmts_used; i++) {
        IRStmt *statement = in->stmts[i];
        RsIrAccess access = rs_access_of(in, statement);
        if (access.address)
            log_access(&t, access);
        if (access.address && rs_state_is_wanted) {
            watch_access(&t, access);
            borrow_stack(&t, access.address);
        }
        if (statement->tag == Ist_IMark)
            restore_stack(&t);
        t.swaps |= statement->tag == Ist_CAS;
        if (statement->tag == Ist_Exit && !rs_is_fault(statement->Ist.Exit.jk))
            log_block(&t, statement->Ist.Exit.dst->Ico.U64, statement->Ist.Exit.guard);
        addStmtToIRSB(t.out, statement);
        if (statement->tag == Ist_Dirty && rs_state_is_wanted)
            watch_answer(&t, statement->Ist.Dirty.details);
        if (statement->tag == Ist_IMark && statement->Ist.IMark.len)
            start_instruction(&t, statement->Ist.IMark.addr, statement->Ist.IMark.len);
    }
    restore_stack(&t);
    if (!rs_is_fault(in->jumpkind))
        log_block(&t, in->next->tag == Iex_Const ? in->next->Iex.Const.con->Ico.U64 : 0, NULL);
    return t.out;
}
