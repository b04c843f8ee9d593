/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "logger.h"

#include "accesses.h"
#include "arch.h"
#include "emit.h"
#include "queue.h"
#include "sites.h"
#include "streams.h"

static Bool can_outrun_budget(RsLogger *logger, const IRSB *in, const RsBlock *block)
{
    UInt count = 0;
    Bool swaps = False;
    for (Int i = 0; i < in->stmts_used; i++) {
        const IRStmt *statement = in->stmts[i];
        count += rs_access_of(in, statement).address != NULL;
        swaps |= statement->tag == Ist_CAS;
        if (statement->tag == Ist_IMark && statement->Ist.IMark.len)
            logger->repeats |=
                rs_arch_repeats((const UChar *)statement->Ist.IMark.addr, statement->Ist.IMark.len);
    }
    tl_assert(count <= RS_MAX_BLOCK_ACCESSES);
    return swaps || logger->repeats || count > RS_USUAL_ACCESSES * block->instructions;
}

static void check_room(IRSB *out, Int cursor, const void *limit)
{
    IRExpr *is_full = rs_emit_binary(out, Iop_CmpLT64U,
                                     rs_emit_value(out, IRExpr_Load(Iend_LE, Ity_I64, rs_word((Addr)limit))),
                                     rs_emit_get(out, cursor));
    IRDirty *checkpoint = RS_EMIT_CALL(out, rs_stream_checkpoint, mkIRExprVec_0());
    checkpoint->guard = is_full;
    rs_modifies_shadow(checkpoint, sizeof(RsShadow));
}

void rs_log_entry(RsLogger *logger, const IRSB *in, const RsBlock *block)
{
    IRSB *out = logger->out;
    if (can_outrun_budget(logger, in, block)) {
        check_room(out, RS_SHADOW(log.block), &rs_queue_limits.block);
        check_room(out, RS_SHADOW(log.access), &rs_queue_limits.access);
    }
    IRExpr *cursor = rs_emit_get(out, RS_SHADOW(log.block));
    rs_emit_store(out, cursor, IRExpr_Const(IRConst_U32(block->id * sizeof(RsShape))));
    rs_emit_put(out, RS_SHADOW(log.block), rs_emit_binary(out, Iop_Add64, cursor, rs_word(sizeof(UInt))));
}

static IRExpr *past_cursor(RsLogger *logger, SizeT offset_bytes)
{
    if (!logger->cursor)
        logger->cursor = rs_emit_get(logger->out, RS_SHADOW(log.access));
    SizeT bytes = logger->written * sizeof(RsAccess) + offset_bytes;
    return bytes ? rs_emit_binary(logger->out, Iop_Add64, logger->cursor, rs_word(bytes)) : logger->cursor;
}

static void log_access(RsLogger *logger, RsIrAccess access)
{
    IRSB *out = logger->out;
    UInt site = rs_describe_access(logger->instruction, logger->ordinal++, access.size_bytes, access.writes);
    rs_emit_store(out, past_cursor(logger, offsetof(RsAccess, address)), access.address);
    rs_emit_store(out, past_cursor(logger, offsetof(RsAccess, site_offset)), rs_word(site));
    if (access.guard) {
        IRExpr *step = rs_emit_choice(out, access.guard, rs_word(sizeof(RsAccess)), rs_word(0));
        logger->cursor = rs_emit_binary(out, Iop_Add64, logger->cursor, step);
    } else {
        logger->written++;
    }
    logger->is_committed = False;
}

void rs_log_statement(RsLogger *logger, const IRSB *in, const IRStmt *statement)
{
    if (statement->tag == Ist_IMark) {
        logger->instruction = statement->Ist.IMark.addr;
        logger->ordinal = 0;
        logger->last_read = NULL;
    } else if (statement->tag == Ist_Exit && !rs_is_fault(statement->Ist.Exit.jk)) {
        rs_log_commit(logger);
    }
    RsIrAccess access = rs_access_of(in, statement);
    if (!access.address)
        return;
    /* Reading and writing one place is one access. */
    if (!(access.writes && logger->last_read && eqIRAtom(access.address, logger->last_read)))
        log_access(logger, access);
    logger->last_read = access.writes || access.guard ? NULL : access.address;
}

void rs_log_commit(RsLogger *logger)
{
    if (logger->cursor && !logger->is_committed)
        rs_emit_put(logger->out, RS_SHADOW(log.access), past_cursor(logger, 0));
    logger->is_committed = True;
}
