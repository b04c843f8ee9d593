/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-or-later */
#include "blocks.h"

#include "table.h"
#include "waiting.h"

RsBlock **rs_blocks;
RsExit **rs_exits;
RsExitState *rs_exit_states;
uint32_t rs_exit_count;

static size_t block_capacity, exit_capacity, state_capacity;
static size_t block_bytes, exit_bytes;
static RsTable known_blocks, known_exits;
static RsBuffer block_rows, block_lengths, block_code, waiting_rows, exit_rows;

void rs_blocks_init(size_t own_block_bytes, size_t own_exit_bytes)
{
    block_bytes = sizeof(RsBlock) + own_block_bytes;
    exit_bytes = sizeof(RsExit) + own_exit_bytes;
}

static bool is_block(uint32_t id, const void *wanted)
{
    const RsBlock *a = rs_blocks[id], *b = wanted;
    return a->start == b->start && rs_same_location(a->location, b->location) &&
           a->size_bytes == b->size_bytes && memcmp(a->code, b->code, a->size_bytes) == 0;
}

RsBlock *rs_block_intern(uint64_t start, const uint8_t *code, const uint8_t *lengths, uint32_t instructions)
{
    RsBlock wanted = {
        .start = start, .location = rs_locate(start), .instructions = instructions, .code = code};
    uint64_t key = start;
    for (uint32_t i = 0; i < instructions; i++)
        wanted.size_bytes += lengths[i];
    for (uint32_t i = 0; i < wanted.size_bytes; i++)
        key = 33 * key + code[i];
    uint32_t id = rs_table_find(&known_blocks, key, is_block, &wanted);
    if (id)
        return rs_blocks[id];

    RsBlock *block = rs_alloc_for_good(block_bytes + instructions + wanted.size_bytes);
    *block = wanted;
    block->lengths = memcpy((uint8_t *)block + block_bytes, lengths, instructions);
    block->code = memcpy((uint8_t *)block + block_bytes + instructions, code, wanted.size_bytes);
    block->id = known_blocks.count + 1;
    rs_check_limit(block->id, RS_MAX_BLOCKS, "blocks");
    rs_table_add(&known_blocks, key, block->id);
    rs_blocks = rs_grow(rs_blocks, &block_capacity, block->id + 1, sizeof *rs_blocks);
    return rs_blocks[block->id] = block;
}

uint64_t rs_block_address(const RsBlock *block, uint32_t instruction)
{
    uint64_t address = block->start;
    for (uint32_t i = 0; i < instruction; i++)
        address += block->lengths[i];
    return address;
}

static RsExit *add_exit(const RsExit *wanted, uint64_t target)
{
    rs_check_limit(rs_exit_count + 2, RS_MAX_EXITS, "edges");
    RsExit *exit = rs_alloc_for_good(exit_bytes);
    *exit = *wanted;
    exit->target_address = target;
    exit->id = ++rs_exit_count;
    rs_exits = rs_grow(rs_exits, &exit_capacity, exit->id + 1, sizeof *rs_exits);
    rs_exit_states = rs_grow(rs_exit_states, &state_capacity, exit->id + 1, sizeof *rs_exit_states);
    rs_exit_states[exit->id] = (RsExitState){.repeats = exit->kind == RS_REPEAT};
    return rs_exits[exit->id] = exit;
}

RsExit *rs_exit_new(RsBlock *block, uint32_t instructions, RsExitKind kind, uint64_t target)
{
    RsExit wanted = {.block = block, .instructions = instructions, .kind = kind, .target = rs_locate(target)};
    return add_exit(&wanted, target);
}

static bool is_exit(uint32_t id, const void *wanted)
{
    const RsExit *a = rs_exits[id], *b = wanted;
    return a->block == b->block && a->instructions == b->instructions && a->kind == b->kind &&
           rs_same_location(a->target, b->target);
}

RsExit *rs_exit_intern(RsBlock *block, uint32_t instructions, RsExitKind kind, uint64_t target)
{
    RsExit wanted = {.block = block, .instructions = instructions, .kind = kind, .target = rs_locate(target)};
    uint64_t key = rs_hash(rs_hash(0, (uint64_t)block), target);
    uint32_t id = rs_table_find(&known_exits, key, is_exit, &wanted);
    if (id)
        return rs_exits[id];
    RsExit *exit = add_exit(&wanted, target);
    rs_table_add(&known_exits, key, exit->id);
    return exit;
}

static uint32_t define_block(RsBlock *block)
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
        RsWaiting waiting = rs_waiting_of(block);
        if (waiting) {
            rs_put_number(&waiting_rows, block->id);
            rs_put_number(&waiting_rows, waiting);
        }
    }
    return block->id;
}

void rs_define_exit(const RsExit *exit)
{
    rs_exit_states[exit->id].written_to = rs_output_serial;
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
    if (waiting_rows.size)
        rs_output_chunk("WAIT", &waiting_rows);
    if (exit_rows.size)
        rs_output_chunk("EXIT", &exit_rows);
}
