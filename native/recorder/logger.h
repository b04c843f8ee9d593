/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Makes translated code write the log that the models take. */
#ifndef RS_LOGGER_H
#define RS_LOGGER_H

#include "log.h"
#include "translations.h"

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

#endif
