/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The memory detail of one stream's current interval. Positions count the stream's instructions. */
#ifndef RS_MEMORY_H
#define RS_MEMORY_H

#include "log.h"

typedef struct RsMemory RsMemory;

void rs_memory_init(void);

RsMemory *rs_memory_new(void);
void rs_memory_free(RsMemory *memory);

/* Forgets the counts so far. The next interval was due at `start`. */
void rs_memory_begin(RsMemory *memory, Long start);

/* Gives the models the batch that was logged up to `end`, and that ends at `position`. */
void rs_memory_run(RsMemory *memory, RsCursors end, Long position, Addr next_address);

/* Takes what is shared between threads: before another runs, and before writing. */
void rs_memory_collect(RsMemory *memory);

/* The next batch must not hold a block that starts here or later. */
Long rs_memory_due(const RsMemory *memory);

/* Queues a MEMO chunk. */
void rs_memory_write(const RsMemory *memory);

#endif
