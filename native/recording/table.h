/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-or-later */
/* A hash table of numbers from 1, which stand for what the caller keeps in arrays. A key may come again. */
#ifndef RS_TABLE_H
#define RS_TABLE_H

#include "host.h"

typedef struct {
    uint32_t hash, number;
} RsSlot;

typedef struct {
    RsSlot *slots;
    uint32_t mask, count;
} RsTable;

void rs_table_add(RsTable *table, uint64_t key, uint32_t number);
void rs_table_clear(RsTable *table);

/* The first number under `key` of which `matches` holds, or 0. Those of other keys may be offered too. */
static inline uint32_t rs_table_find(const RsTable *table, uint64_t key,
                                     bool (*matches)(uint32_t number, const void *wanted), const void *wanted)
{
    uint32_t hash = key * RS_GOLDEN >> 32;
    for (uint32_t at = hash & table->mask; table->count && table->slots[at].number;
         at = (at + 1) & table->mask) {
        if (table->slots[at].hash == hash && matches(table->slots[at].number, wanted))
            return table->slots[at].number;
    }
    return 0;
}

#endif
