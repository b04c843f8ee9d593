/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The superblocks that were translated. The log defines those that ran in a window. */
#ifndef RS_CODE_H
#define RS_CODE_H

#include "modules.h"
#include "recorder.h"

typedef struct {
    UInt id, written_to;
    Addr start; /* at run time */
    RsLocation location;
    UInt instructions, size_bytes;
    const UChar *lengths, *code;
} RsCode;

/* By id, from 0. */
extern RsCode **rs_code;
extern UInt rs_code_count;

RsCode *rs_code_new(const IRSB *in);

/* Queues the definitions that the log lacks for these words. */
void rs_code_define(const ULong *words, SizeT count);

#endif
