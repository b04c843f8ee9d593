/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "logger.h"

#include "accesses.h"
#include "arch.h"
#include "emit.h"
#include "queue.h"
#include "streams.h"

enum { MAX_SITES = 1 << 24 };

/* The models must not be reading an array that moves. */
static void *grow(void *array, SizeT *capacity, SizeT needed, SizeT element_bytes)
{
    if (needed > *capacity)
        rs_queue_finish();
    return rs_grow(array, capacity, needed, element_bytes);
}

void rs_log_describe(const RsLogger *logger, const RsBlock *block, RsEnding ending)
{
    static SizeT capacity;
    static UInt described; /* ids come in order, and the models may be reading an earlier one */
    if (block->id <= described)
        return;
    described = block->id;
    rs_shapes = grow(rs_shapes, &capacity, block->id + 1, sizeof *rs_shapes);
    rs_shapes[block->id] = rs_shape_of((RsBlockFacts){
        .start = block->start,
        .link_address = block->location.address,
        .size_bytes = block->size_bytes,
        .first_instruction_bytes = block->instructions ? block->lengths[0] : 0,
        /* Repeats are logged as blocks, but are no instructions. */
        .instructions = logger->repeats ? 0 : block->instructions,
        .ending = ending,
    });
}

static UWord find_site(Addr instruction, UInt ordinal, RsIrAccess access)
{
    typedef struct Node {
        struct Node *next; /* these two make it a VgHashNode */
        UWord key, site;
    } Node;
    static VgHashTable *known;
    static SizeT capacity;
    if (!known)
        known = VG_(HT_construct)("runshape.sites");

    UWord key = instruction | (UWord)ordinal << 52;
    Node *node = VG_(HT_lookup)(known, key);
    Bool is_new = !node;
    if (is_new) {
        node = VG_(perm_malloc)(sizeof *node, sizeof(void *));
        *node = (Node){.key = key, .site = VG_(HT_count_nodes)(known)};
        rs_check_limit(node->site, MAX_SITES, "loads and stores");
        VG_(HT_add_node)(known, node);
        rs_sites = grow(rs_sites, &capacity, node->site + 1, sizeof *rs_sites);
        rs_sites[node->site].last_address = RS_NO_ADDRESS;
    }
    UInt bucket_and_reach = rs_bucket_and_reach(rs_locate(instruction).address, access.size_bytes);
    RsSite *site = &rs_sites[node->site];
    /* Other code may be there now. */
    if (!is_new && (site->bucket_and_reach != bucket_and_reach || site->stores != access.writes))
        rs_queue_finish();
    site->bucket_and_reach = bucket_and_reach;
    site->stores = access.writes;
    return node->site;
}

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
    UWord site = find_site(logger->instruction, logger->ordinal++, access);
    rs_emit_store(out, past_cursor(logger, offsetof(RsAccess, address)), access.address);
    rs_emit_store(out, past_cursor(logger, offsetof(RsAccess, site_offset)), rs_word(site * sizeof(RsSite)));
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
