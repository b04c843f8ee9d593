/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "working_set.h"

ULong rs_chunk_accesses[RS_CHUNKS];

static UChar is_noted[RS_CHUNKS];
static UInt noted[RS_CHUNKS], noted_count;
static UInt numbers[RS_CHUNKS], numbered; /* from 1 */

void rs_working_set_note(const Addr *addresses, SizeT count)
{
    for (SizeT i = 0; i < count; i++) {
        UInt chunk = rs_chunk_of(addresses[i]);
        if (UNLIKELY(!is_noted[chunk])) {
            is_noted[chunk] = True;
            noted[noted_count++] = chunk;
            if (!numbers[chunk])
                numbers[chunk] = ++numbered;
        }
    }
}

void rs_working_set_collect(RsWorkingSet *set)
{
    SizeT old_size = set->size;
    set->accesses = rs_grow(set->accesses, &set->size, numbered, sizeof *set->accesses);
    VG_(memset)(set->accesses + old_size, 0, (set->size - old_size) * sizeof *set->accesses);
    while (noted_count) {
        UInt chunk = noted[--noted_count];
        set->accesses[numbers[chunk] - 1] += rs_chunk_accesses[chunk];
        rs_chunk_accesses[chunk] = is_noted[chunk] = 0;
    }
}
