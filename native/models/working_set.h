/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Accesses per 64 KiB chunk of memory. Like the exits' counters, these are shared until they are collected.
 */
#ifndef RS_WORKING_SET_H
#define RS_WORKING_SET_H

#include "recorder.h"

/* Valgrind keeps a program within less than these 512 GiB. */
enum { RS_CHUNK_BITS = 16, RS_CHUNKS = 1 << 23 };

typedef struct {
    ULong *accesses; /* by chunk, numbered as the process first touched them */
    SizeT size;
} RsWorkingSet;

extern ULong rs_chunk_accesses[RS_CHUNKS];

RS_INLINE UInt rs_chunk_of(Addr address)
{
    return (address >> RS_CHUNK_BITS) % RS_CHUNKS;
}

/* Between two collections, each chunk that is counted must be among the `addresses` of some call. */
void rs_working_set_note(const Addr *addresses, SizeT count);

void rs_working_set_collect(RsWorkingSet *set);

#endif
