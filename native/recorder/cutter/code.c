/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "code.h"

#include "output.h"
#include "words.h"

RsCode **rs_code;
UInt rs_code_count;

RsCode *rs_code_new(const IRSB *in)
{
    static SizeT capacity;
    UChar lengths[RS_COUNT_MASK];
    RsCode found = {.id = rs_code_count};
    for (Int i = 0; i < in->stmts_used; i++) {
        const IRStmt *statement = in->stmts[i];
        if (statement->tag != Ist_IMark)
            continue;
        if (!found.start)
            found.start = statement->Ist.IMark.addr;
        /* An instruction that VEX cannot decode has no length. */
        if (statement->Ist.IMark.len) {
            tl_assert(found.instructions < RS_COUNT_MASK);
            found.size_bytes += lengths[found.instructions++] = statement->Ist.IMark.len;
        }
    }
    found.location = rs_locate(found.start);

    RsCode *block = VG_(perm_malloc)(sizeof *block + found.instructions + found.size_bytes, sizeof(void *));
    *block = found;
    block->lengths = VG_(memcpy)(block + 1, lengths, found.instructions);
    block->code =
        VG_(memcpy)((UChar *)(block + 1) + found.instructions, (void *)found.start, found.size_bytes);
    rs_code = rs_grow(rs_code, &capacity, ++rs_code_count, sizeof *rs_code);
    return rs_code[block->id] = block;
}

void rs_code_define(const ULong *words, SizeT count)
{
    static RsBuffer rows, lengths, code, payload;
    for (SizeT i = 0; i < count; i++) {
        RsCode *block = RS_TAG_OF(words[i]) & RS_TAG_IS_BLOCK ? rs_code[RS_BLOCK_ID_OF(words[i])] : NULL;
        if (!block || !rs_output_lacks(&block->written_to))
            continue;
        rs_put_number(&rows, block->id);
        rs_put_number(&rows, rs_define_module(block->location.module));
        rs_put_number(&rows, block->location.address);
        rs_put_number(&rows, block->start);
        rs_put_number(&rows, block->instructions);
        rs_put_raw(&lengths, block->lengths, block->instructions);
        rs_put_raw(&code, block->code, block->size_bytes);
    }
    if (!rows.size)
        return;
    rs_put_bytes(&payload, rows.bytes, rows.size);
    rs_put_bytes(&payload, lengths.bytes, lengths.size);
    rs_put_bytes(&payload, code.bytes, code.size);
    rows.size = lengths.size = code.size = 0;
    rs_output_chunk("CODE", &payload);
}
