/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-or-later */
/* Accesses per 64 KiB chunk of memory. All threads share the counters, until they are collected. */
#ifndef RS_WORKING_SET_H
#define RS_WORKING_SET_H

#include "engine.h"

/* Addresses that are a multiple of 512 GiB apart share a chunk. Valgrind keeps a program within less. */
enum { RS_CHUNK_BITS = 16, RS_CHUNKS = 1 << 23 };

typedef struct {
    uint64_t *accesses; /* by chunk, numbered as the process first touched them */
    size_t size;
} RsWorkingSet;

extern uint64_t rs_chunk_accesses[RS_CHUNKS];

RS_INLINE uint32_t rs_chunk_of(uint64_t address)
{
    return (address >> RS_CHUNK_BITS) % RS_CHUNKS;
}

/* Between two collections, each chunk that is counted must be among the `addresses` of some call. */
void rs_working_set_note(const uint64_t *addresses, size_t count);

void rs_working_set_collect(RsWorkingSet *set);

#endif
