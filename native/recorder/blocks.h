/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Superblocks, and the ways out of them.
 *
 * A superblock is a straight run of instructions as VEX translated it; two may overlap. Each execution
 * of one leaves by exactly one exit, so a count per exit gives every block and edge count. */
#ifndef RS_BLOCKS_H
#define RS_BLOCKS_H

#include "log.h"
#include "modules.h"
#include "output.h"

enum { RS_MAX_BLOCKS = 1 << 24, RS_MAX_EXITS = 1 << 24 };

typedef struct RsBlock {
    struct RsBlock *next; /* these two make it a VgHashNode */
    UWord key;
    UInt id, written_to;
    Addr start; /* at run time */
    RsLocation location;
    UInt instructions, size_bytes;
    const UChar *lengths, *code;
    Bool can_fault;
    UInt first_exit;          /* its exits with a fixed target have consecutive ids; 0 until it has them */
    RsExitKind indirect_kind; /* of its last exit, if that has no fixed target */
    struct RsExit *computed_exits;
    UInt first_shortcut, shortcuts;
    ULong look_ups, look_up_threshold;
} RsBlock;

typedef struct RsExit {
    struct RsExit *next; /* these two make it a VgHashNode */
    UWord key;
    UInt id, written_to;
    RsBlock *block;
    UInt instructions; /* that the block completed */
    RsExitKind kind;
    RsLocation target;
    Addr target_address;       /* at run time */
    Bool includes_next;        /* its counter counts the next exit's executions too */
    Bool is_counted_elsewhere; /* it is there only to be that next exit */
    struct RsExit *computed;   /* for a computed target: itself, or the exit that it is a shortcut for */
    struct RsExit *sibling;    /* in its block's computed_exits */
    ULong executions;
} RsExit;

/* By id, from 1. */
extern RsBlock **rs_blocks;
extern RsExit **rs_exits;
extern UInt rs_exit_count;

void rs_blocks_init(void);

/* Ends the process if `count` has reached `limit`. */
void rs_check_limit(UInt count, UInt limit, const HChar *what);

/* The one block for this code, however often it is translated. */
RsBlock *rs_block_intern(Addr start, const UChar *lengths, UInt instructions);

/* The run-time address of an instruction, or of the block's end. */
Addr rs_block_address(const RsBlock *block, UInt instruction);

RsExit *rs_exit_new(RsBlock *block, UInt instructions, RsExitKind kind, Addr target);

/* For exits that are discovered as the program runs. */
RsExit *rs_exit_intern(RsBlock *block, UInt instructions, RsExitKind kind, Addr target);

/* Collects the definitions that the file lacks for this exit; then queues all that were collected. */
void rs_define_exit(RsExit *exit);
void rs_queue_definitions(void);

#endif
