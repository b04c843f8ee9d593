/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-or-later */
#include "table.h"

enum { FIRST_SLOTS = 1 << 12, GROWTH = 4 };

static void place(RsTable *table, RsSlot slot)
{
    uint32_t at = slot.hash & table->mask;
    while (table->slots[at].number)
        at = (at + 1) & table->mask;
    table->slots[at] = slot;
}

static void grow(RsTable *table)
{
    RsTable old = *table;
    uint32_t size = old.slots ? GROWTH * (old.mask + 1) : FIRST_SLOTS;
    *table = (RsTable){rs_alloc(size, sizeof(RsSlot)), size - 1, old.count};
    if (!old.slots)
        return;
    for (uint32_t at = 0; at <= old.mask; at++) {
        if (old.slots[at].number)
            place(table, old.slots[at]);
    }
    rs_free(old.slots);
}

void rs_table_add(RsTable *table, uint64_t key, uint32_t number)
{
    if (table->count >= table->mask / 2)
        grow(table);
    place(table, (RsSlot){key * RS_GOLDEN >> 32, number});
    table->count++;
}

void rs_table_clear(RsTable *table)
{
    if (table->slots)
        memset(table->slots, 0, (table->mask + 1) * sizeof(RsSlot));
    table->count = 0;
}
