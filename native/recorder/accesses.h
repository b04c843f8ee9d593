/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The access to memory that a statement of VEX IR makes. */
#ifndef RS_ACCESSES_H
#define RS_ACCESSES_H

#include "recorder.h"

typedef struct {
    IRExpr *address, *guard; /* no address if there is no access; no guard if it always happens */
    Int size_bytes;
    Bool writes;
} RsIrAccess;

RsIrAccess rs_access_of(const IRSB *in, const IRStmt *statement);

#endif
