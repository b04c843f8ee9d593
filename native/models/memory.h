/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-or-later */
/* The memory detail of one stream's current interval. Positions count the stream's instructions. */
#ifndef RS_MEMORY_H
#define RS_MEMORY_H

#include "scan.h"

typedef struct RsMemory RsMemory;

RsMemory *rs_memory_new(int64_t interval_instructions);
void rs_memory_free(RsMemory *memory);

/* Forgets the counts so far. The next interval was due at `start`. */
void rs_memory_begin(RsMemory *memory, int64_t start);

/* Moves on to `position`. Returns the batch for what was logged on the way, less its blocks and accesses. */
RsBatch rs_memory_batch(RsMemory *memory, int64_t position, uint64_t next_address);

/* Takes what is shared between threads: before another runs, and before writing.
 * Every batch so far must have been scanned. */
void rs_memory_collect(RsMemory *memory);

/* The next batch must not hold a block that starts here or later. */
int64_t rs_memory_due(const RsMemory *memory);

/* Queues a MEMO chunk. */
void rs_memory_write(const RsMemory *memory);

#endif
