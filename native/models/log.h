/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-or-later */
/* With memory detail, translated code logs the blocks that it enters and the addresses that it accesses.
 * The models take the log in batches. */
#ifndef RS_LOG_H
#define RS_LOG_H

#include "engine.h"

/* A batch ends after RS_BATCH_INSTRUCTIONS. That bounds its size only for blocks that complete their
 * instructions and make few accesses with each. Others must end it once it has RS_BATCH_ENTRIES. */
enum {
    RS_MAX_BLOCK_INSTRUCTIONS = 127,
    RS_BATCH_INSTRUCTIONS = 2048,
    RS_BATCH_ENTRIES = 2048,
    RS_USUAL_ACCESSES = 4,
    RS_MAX_BLOCK_ACCESSES = 8192
};
enum {
    RS_MAX_BATCH_BLOCKS = RS_BATCH_ENTRIES + RS_BATCH_INSTRUCTIONS + 2 * RS_MAX_BLOCK_INSTRUCTIONS,
    RS_MAX_BATCH_ACCESSES = RS_MAX_BLOCK_ACCESSES + RS_USUAL_ACCESSES * RS_MAX_BATCH_BLOCKS,
};

/* A first access is as far as can be from the one before. */
#define RS_NO_ADDRESS (1ULL << 62)

typedef struct {
    uint64_t address;
    uint64_t site_offset; /* in bytes, into rs_sites */
} RsAccess;

/* One of the accesses that an instruction makes, whichever blocks hold that instruction. */
typedef struct {
    uint64_t last_address;
    /* Its bucket's offset among the stride counters, by a hash of the instruction's link-time address.
     * In the low byte, the distance from the access's first byte to its last. */
    uint32_t bucket_and_reach;
    bool stores;
} RsSite;

typedef enum { RS_ENDS_PREDICTABLY = 0, RS_ENDS_CONDITIONALLY = 1, RS_ENDS_INDIRECTLY = 2 } RsEnding;

enum { RS_STARTS_ACROSS_LINES = 4, RS_HAS_MANY_LINES = 8 };

/* What an engine knows of a block. */
typedef struct {
    uint64_t start, link_address;
    uint32_t size_bytes, first_instruction_bytes, instructions;
    RsEnding ending;
} RsBlockFacts;

/* The same, in the form that is quickest to scan. */
typedef struct {
    uint64_t start, end, first_line, last_line;
    uint64_t *first_recent, *last_recent; /* their places in the filter */
    uint32_t branch_hash;                 /* less than the predictor's counters */
    uint32_t conditional_mask;            /* all ones if it ends in a conditional branch */
    uint32_t signature;         /* its instructions, times a byte that is hashed from its link-time address */
    uint16_t conditional_state; /* 8 if so: an offset into the predictor's tables */
    uint16_t flags;             /* of what is rare: the two above, and RS_ENDS_INDIRECTLY */
} RsShape;

/* Where translated code writes next. */
typedef struct {
    uint32_t *block;
    RsAccess *access;
} RsCursors;

/* The engine allocates and fills these. Shape 0 is the scan's own. A new site is at RS_NO_ADDRESS. */
extern RsSite *rs_sites;
extern RsShape *rs_shapes;

RsShape rs_shape_of(RsBlockFacts block);
uint32_t rs_bucket_and_reach(uint64_t link_address, uint32_t size_bytes);

#endif
