/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "blocks.h"

RsBlock **rs_blocks;
RsExit **rs_exits;
UInt rs_exit_count;

static SizeT block_capacity, exit_capacity;
static VgHashTable *known_blocks, *known_exits;
static RsBuffer block_rows, block_lengths, block_code, exit_rows;

void rs_blocks_init(void)
{
    known_blocks = VG_(HT_construct)("runshape.blocks");
    known_exits = VG_(HT_construct)("runshape.exits");
}

void rs_check_limit(UInt count, UInt limit, const HChar *what)
{
    if (count >= limit) {
        VG_(umsg)("the program has over %u distinct %s, the recorder's limit\n", limit, what);
        VG_(exit)(125);
    }
}

static Word blocks_differ(const void *left, const void *right)
{
    const RsBlock *a = left, *b = right;
    return a->start != b->start || !rs_same_location(a->location, b->location) ||
           a->size_bytes != b->size_bytes || VG_(memcmp)(a->code, b->code, a->size_bytes);
}

RsBlock *rs_block_intern(Addr start, const UChar *lengths, UInt instructions)
{
    RsBlock wanted = {
        .key = start, .start = start, .location = rs_locate(start), .instructions = instructions};
    wanted.code = (const UChar *)start;
    for (UInt i = 0; i < instructions; i++)
        wanted.size_bytes += lengths[i];
    for (UInt i = 0; i < wanted.size_bytes; i++)
        wanted.key = rs_hash(wanted.key, wanted.code[i]);
    RsBlock *block = VG_(HT_gen_lookup)(known_blocks, &wanted, blocks_differ);
    if (block)
        return block;

    block = VG_(perm_malloc)(sizeof *block + instructions + wanted.size_bytes, sizeof(void *));
    *block = wanted;
    block->lengths = VG_(memcpy)(block + 1, lengths, instructions);
    block->code = VG_(memcpy)((UChar *)(block + 1) + instructions, wanted.code, wanted.size_bytes);
    VG_(HT_add_node)(known_blocks, block);
    block->id = VG_(HT_count_nodes)(known_blocks);
    rs_check_limit(block->id, RS_MAX_BLOCKS, "blocks");
    rs_blocks = rs_grow(rs_blocks, &block_capacity, block->id + 1, sizeof *rs_blocks);
    return rs_blocks[block->id] = block;
}

Addr rs_block_address(const RsBlock *block, UInt instruction)
{
    Addr address = block->start;
    for (UInt i = 0; i < instruction; i++)
        address += block->lengths[i];
    return address;
}

static RsExit *add_exit(const RsExit *wanted, Addr target)
{
    rs_check_limit(rs_exit_count + 2, RS_MAX_EXITS, "edges");
    RsExit *exit = VG_(perm_malloc)(sizeof *exit, sizeof(void *));
    *exit = *wanted;
    exit->target_address = target;
    exit->id = ++rs_exit_count;
    rs_exits = rs_grow(rs_exits, &exit_capacity, exit->id + 1, sizeof *rs_exits);
    return rs_exits[exit->id] = exit;
}

RsExit *rs_exit_new(RsBlock *block, UInt instructions, RsExitKind kind, Addr target)
{
    RsExit wanted = {.block = block, .instructions = instructions, .kind = kind, .target = rs_locate(target)};
    return add_exit(&wanted, target);
}

static Word exits_differ(const void *left, const void *right)
{
    const RsExit *a = left, *b = right;
    return a->block != b->block || a->instructions != b->instructions || a->kind != b->kind ||
           !rs_same_location(a->target, b->target);
}

RsExit *rs_exit_intern(RsBlock *block, UInt instructions, RsExitKind kind, Addr target)
{
    RsExit wanted = {.block = block, .instructions = instructions, .kind = kind, .target = rs_locate(target)};
    wanted.key = rs_hash(rs_hash(0, (UWord)block), target);
    RsExit *exit = VG_(HT_gen_lookup)(known_exits, &wanted, exits_differ);
    if (!exit)
        VG_(HT_add_node)(known_exits, exit = add_exit(&wanted, target));
    return exit;
}

static UInt define_block(RsBlock *block)
{
    if (!block)
        return 0;
    if (rs_output_lacks(&block->written_to)) {
        rs_put_number(&block_rows, block->id);
        rs_put_number(&block_rows, rs_define_module(block->location.module));
        rs_put_number(&block_rows, block->location.address);
        rs_put_number(&block_rows,
                      rs_define_function(block->location.module, rs_function_at(block->location)));
        rs_put_number(&block_rows, block->instructions);
        rs_put_raw(&block_lengths, block->lengths, block->instructions);
        rs_put_raw(&block_code, block->code, block->size_bytes);
    }
    return block->id;
}

void rs_define_exit(RsExit *exit)
{
    if (!rs_output_lacks(&exit->written_to))
        return;
    rs_put_number(&exit_rows, exit->id);
    rs_put_number(&exit_rows, define_block(exit->block));
    rs_put_number(&exit_rows, exit->instructions);
    rs_put_number(&exit_rows, exit->kind);
    rs_put_number(&exit_rows, rs_define_module(exit->target.module));
    rs_put_number(&exit_rows, exit->target.address);
}

void rs_queue_definitions(void)
{
    static RsBuffer payload;
    if (block_rows.size) {
        rs_put_bytes(&payload, block_rows.bytes, block_rows.size);
        rs_put_bytes(&payload, block_lengths.bytes, block_lengths.size);
        rs_put_bytes(&payload, block_code.bytes, block_code.size);
        block_rows.size = block_lengths.size = block_code.size = 0;
        rs_output_chunk("BLKS", &payload);
    }
    if (exit_rows.size)
        rs_output_chunk("EXIT", &exit_rows);
}
