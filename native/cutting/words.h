/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-or-later */
/* Translated code logs a word for each access, and then one for the block that made them.
 *
 *   bits     of an access                       of a block
 *   0-47     its address, or 0 if masked off    RS_BLOCK_SPACE + 64 x the block's id
 *   48-54    0                                  the instructions that it completed
 *   55       it is a store                      one more instruction, a `rep`, goes round again
 *   56-62    its instruction in the block       0
 *   63       0                                  1
 *
 * So one loop without a branch counts the instructions, and stamps both lines and blocks as recently used. */
#ifndef RS_WORDS_H
#define RS_WORDS_H

#include "host.h"

enum { RS_LINE_BITS = 6, RS_TAG_SHIFT = 48, RS_COUNT_MASK = 127 };
enum { RS_TAG_STORES = 1 << 7, RS_TAG_REPEATS = 1 << 7, RS_TAG_INDEX_SHIFT = 8, RS_TAG_IS_BLOCK = 1 << 15 };

/* No program has addresses there. */
#define RS_FETCH_SPACE (2ULL << 46)
#define RS_BLOCK_SPACE (3ULL << 46)

#define RS_ADDRESS_OF(word) ((word) & ((1ULL << RS_TAG_SHIFT) - 1))
#define RS_TAG_OF(word) ((uint32_t)((word) >> RS_TAG_SHIFT))
#define RS_INSTRUCTIONS_OF(word) (RS_TAG_OF(word) & RS_COUNT_MASK)
#define RS_BLOCK_ID_OF(word) ((RS_ADDRESS_OF(word) - RS_BLOCK_SPACE) >> RS_LINE_BITS)
#define RS_BLOCK_ADDRESS(id) (RS_BLOCK_SPACE + ((uint64_t)(id) << RS_LINE_BITS))

#endif
