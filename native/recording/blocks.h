/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-or-later */
/* Superblocks, and the ways out of them.
 *
 * A superblock is a straight run of instructions as an engine translated it; two may overlap. Each execution
 * of one leaves by exactly one exit, so a count per exit gives every block and edge count. */
#ifndef RS_BLOCKS_H
#define RS_BLOCKS_H

#include "log.h"
#include "modules.h"
#include "output.h"

enum { RS_MAX_BLOCKS = 1 << 24, RS_MAX_EXITS = 1 << 24 };

/* Each engine keeps what else it knows in `own`, whose size it gives to rs_blocks_init. */
typedef struct {
    uint32_t id, written_to;
    uint64_t start; /* at run time */
    RsLocation location;
    uint32_t instructions, size_bytes;
    const uint8_t *lengths, *code;
    bool is_described; /* to the models */
    uint64_t own[];
} RsBlock;

typedef struct {
    uint32_t id;
    RsBlock *block;
    uint32_t instructions; /* that the block completed */
    RsExitKind kind;
    RsLocation target;
    uint64_t target_address; /* at run time */
    uint64_t own[];
} RsExit;

/* What every interval asks of each exit that it took, apart from the rest so as to stay in the cache. */
typedef struct {
    uint32_t written_to : 31, repeats : 1;
} RsExitState;

/* By id, from 1. */
extern RsBlock **rs_blocks;
extern RsExit **rs_exits;
extern RsExitState *rs_exit_states;
extern uint32_t rs_exit_count;

void rs_blocks_init(size_t own_block_bytes, size_t own_exit_bytes);

/* The one block for this code, however often it is translated. `code` is what lies at `start`. */
RsBlock *rs_block_intern(uint64_t start, const uint8_t *code, const uint8_t *lengths, uint32_t instructions);

/* The run-time address of an instruction, or of the block's end. */
uint64_t rs_block_address(const RsBlock *block, uint32_t instruction);

RsExit *rs_exit_new(RsBlock *block, uint32_t instructions, RsExitKind kind, uint64_t target);

/* For exits that are discovered as the program runs. */
RsExit *rs_exit_intern(RsBlock *block, uint32_t instructions, RsExitKind kind, uint64_t target);

/* Collects the definitions for an exit that the file lacks; then queues all that were collected. */
void rs_define_exit(const RsExit *exit);
void rs_queue_definitions(void);

#endif
