/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-or-later */
/* Tells the models of the blocks and accesses that translated code will log. */
#ifndef RS_SITES_H
#define RS_SITES_H

#include "blocks.h"
#include "log.h"

/* Both return what is to be logged. A block with a `rep` is logged for each repeat. */
uint32_t rs_describe_block(RsBlock *block, RsEnding ending, bool repeats);
uint32_t rs_describe_access(uint64_t instruction, uint32_t ordinal, uint32_t size_bytes, bool stores);

#endif
