/* SPDX-License-Identifier: GPL-2.0-or-later */
/* With memory detail, translated code logs the blocks that it enters and the addresses that it accesses.
 * The models take the log in batches. */
#ifndef RS_LOG_H
#define RS_LOG_H

#include "blocks.h"

/* The stream's budget ends a batch after this many instructions. That bounds its size only for blocks that
 * pay for their instructions and make few accesses with each. Others end it once it has RS_BATCH_ENTRIES. */
enum {
    RS_BATCH_INSTRUCTIONS = 2048,
    RS_BATCH_ENTRIES = 2048,
    RS_USUAL_ACCESSES = 4,
    RS_MAX_BLOCK_ACCESSES = 8192
};
enum {
    RS_MAX_BATCH_BLOCKS = RS_BATCH_ENTRIES + RS_BATCH_INSTRUCTIONS + 2 * RS_MAX_BLOCK_INSTRUCTIONS,
    RS_MAX_BATCH_ACCESSES = RS_MAX_BLOCK_ACCESSES + RS_USUAL_ACCESSES * RS_MAX_BATCH_BLOCKS,
};

/* A first access is as far as can be from the one before. */
#define RS_NO_ADDRESS (1ULL << 62)

typedef struct {
    Addr address;
    UWord site_offset; /* in bytes, into rs_sites */
} RsAccess;

/* One of the accesses that an instruction makes, whichever blocks hold that instruction. */
typedef struct {
    Addr last_address;
    /* Its bucket's offset among the stride counters, by a hash of the instruction's link-time address.
     * In the low byte, the distance from the access's first byte to its last. */
    UInt bucket_and_reach;
} RsSite;

typedef enum { RS_ENDS_PREDICTABLY = 0, RS_ENDS_CONDITIONALLY = 1, RS_ENDS_INDIRECTLY = 2 } RsEnding;

enum { RS_STARTS_ACROSS_LINES = 4, RS_HAS_MANY_LINES = 8 };

/* What the models need of a block. */
typedef struct {
    Addr start, end, first_line, last_line;
    Addr *first_recent, *last_recent; /* their places in the filter */
    UInt branch_hash;                 /* less than the predictor's counters */
    UInt conditional_mask;            /* all ones if it ends in a conditional branch */
    UInt signature;           /* its instructions, times a byte that is hashed from its link-time address */
    UShort conditional_state; /* 8 if so */
    UShort flags;             /* of what is rare: the two above, and RS_ENDS_INDIRECTLY */
} RsShape;

/* Where translated code writes next. */
typedef struct {
    UInt *block;
    RsAccess *access;
} RsCursors;

extern RsSite *rs_sites;
extern RsShape *rs_shapes;

/* The state of one translation. */
typedef struct {
    IRSB *out;
    IRExpr *cursor;
    UInt written; /* accesses past the cursor */
    Bool is_committed;
    Bool repeats; /* the block has a `rep` instruction */
    Addr instruction;
    UInt ordinal;      /* accesses of that instruction so far */
    IRExpr *last_read; /* the address, if its last access was a read */
} RsLogger;

/* After the entry probe. */
void rs_log_entry(RsLogger *logger, const IRSB *in, const RsBlock *block);

/* Before each statement, and then before the block's last exit. */
void rs_log_statement(RsLogger *logger, const IRSB *in, const IRStmt *statement);
void rs_log_commit(RsLogger *logger);

void rs_log_describe(const RsLogger *logger, const RsBlock *block, RsEnding ending);

#endif
