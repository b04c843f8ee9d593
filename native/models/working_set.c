/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-or-later */
#include "working_set.h"

uint64_t rs_chunk_accesses[RS_CHUNKS];

static uint8_t is_noted[RS_CHUNKS];
static uint32_t noted[RS_CHUNKS], noted_count;
static uint32_t numbers[RS_CHUNKS], numbered; /* from 1 */

void rs_working_set_note(const uint64_t *addresses, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint32_t chunk = rs_chunk_of(addresses[i]);
        if (RS_UNLIKELY(!is_noted[chunk])) {
            is_noted[chunk] = true;
            noted[noted_count++] = chunk;
            if (!numbers[chunk])
                numbers[chunk] = ++numbered;
        }
    }
}

void rs_working_set_collect(RsWorkingSet *set)
{
    size_t old_size = set->size;
    set->accesses = rs_grow(set->accesses, &set->size, numbered, sizeof *set->accesses);
    if (set->size > old_size)
        memset(set->accesses + old_size, 0, (set->size - old_size) * sizeof *set->accesses);
    while (noted_count) {
        uint32_t chunk = noted[--noted_count];
        set->accesses[numbers[chunk] - 1] += rs_chunk_accesses[chunk];
        rs_chunk_accesses[chunk] = 0;
        is_noted[chunk] = false;
    }
}
