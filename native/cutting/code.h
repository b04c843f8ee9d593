/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-or-later */
/* The superblocks that were translated. The log defines those that ran in a window. */
#ifndef RS_CODE_H
#define RS_CODE_H

#include "modules.h"

typedef struct {
    uint32_t id, written_to;
    uint64_t start; /* at run time */
    RsLocation location;
    uint32_t instructions, size_bytes;
    const uint8_t *lengths, *code;
} RsCode;

/* By id, from 0. */
extern RsCode **rs_code;
extern uint32_t rs_code_count;

/* `code` is what lies at `start`. */
RsCode *rs_code_add(uint64_t start, const uint8_t *code, const uint8_t *lengths, uint32_t instructions);

/* Queues the definitions that the log lacks for these words. */
void rs_code_define(const uint64_t *words, size_t count);

#endif
