/* What the translator keeps of each block and exit, beyond what the file holds. */
#ifndef RS_EXITS_H
#define RS_EXITS_H

#include "blocks.h"

typedef struct {
    uint32_t first_exits[2]; /* most blocks have no more, and these are found without a table */
    uint32_t hot_rank;       /* from 1, while hot code is being translated again */
} RsOwnBlock;

/* As rs_exit_intern. */
RsExit *rs_block_exit(RsBlock *block, uint32_t completed, RsExitKind kind, uint64_t target);

#endif
