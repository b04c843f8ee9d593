/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-or-later */
#include "code.h"

#include "output.h"
#include "words.h"

RsCode **rs_code;
uint32_t rs_code_count;

RsCode *rs_code_add(uint64_t start, const uint8_t *code, const uint8_t *lengths, uint32_t instructions)
{
    static size_t capacity;
    RsCode found = {
        .id = rs_code_count, .start = start, .location = rs_locate(start), .instructions = instructions};
    for (uint32_t i = 0; i < instructions; i++)
        found.size_bytes += lengths[i];
    RsCode *block = rs_alloc_for_good(sizeof *block + instructions + found.size_bytes);
    *block = found;
    block->lengths = memcpy(block + 1, lengths, instructions);
    block->code = memcpy((uint8_t *)(block + 1) + instructions, code, found.size_bytes);
    rs_code = rs_grow(rs_code, &capacity, ++rs_code_count, sizeof *rs_code);
    return rs_code[block->id] = block;
}

void rs_code_define(const uint64_t *words, size_t count)
{
    static RsBuffer rows, lengths, code, payload;
    for (size_t i = 0; i < count; i++) {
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
