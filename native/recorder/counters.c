/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "counters.h"

#include "shortcuts.h"

ULong rs_counters[RS_MAX_EXITS] RS_PAGE_ALIGNED;
UChar rs_touched[RS_MAX_EXITS / RS_GROUP_SIZE] RS_PAGE_ALIGNED;

/* In front of rs_exit_intern, since every return comes this way. */
enum { RECENT_BITS = 15 };

typedef struct {
    const RsBlock *block;
    Addr target;
    ULong epoch;
    UWord exit;
} Recent;

static Recent recent[1 << RECENT_BITS];

static __attribute__((noinline)) UWord refill(RsBlock *block, Addr target, Recent *entry)
{
    RsExit *exit = rs_exit_intern(block, block->instructions, block->indirect_kind, target);
    if (!exit->computed) {
        exit->computed = exit;
        exit->sibling = block->computed_exits;
        block->computed_exits = exit;
    }
    *entry = (Recent){block, target, rs_modules_epoch, exit->id};
    return exit->id;
}

UWord rs_indirect_exit(RsBlock *block, Addr target)
{
    Recent *entry = &recent[(((UWord)block << 20) + target) * RS_GOLDEN >> (64 - RECENT_BITS)];
    if (LIKELY(entry->block == block && entry->target == target && entry->epoch == rs_modules_epoch))
        return entry->exit;
    return refill(block, target, entry);
}

void rs_count_indirect(RsBlock *block, Addr target)
{
    rs_count(rs_indirect_exit(block, target));
}

static void append(RsTally *tally, RsCount count)
{
    tally->counts = rs_grow(tally->counts, &tally->capacity, tally->size + 1, sizeof count);
    tally->counts[tally->size++] = count;
}

void rs_counters_collect(RsTally *tally)
{
    static RsTally merged;
    const RsCount *old = tally->counts, *old_end = old + tally->size;
    merged.size = 0;
    for (UInt group = 0; group <= rs_exit_count / RS_GROUP_SIZE; group++) {
        if (group % 8 == 0 && !*(ULong *)&rs_touched[group]) {
            group += 7;
            continue;
        }
        if (!rs_touched[group])
            continue;
        rs_touched[group] = 0;
        for (UInt exit = group * RS_GROUP_SIZE; exit < (group + 1) * RS_GROUP_SIZE; exit++) {
            ULong count = rs_counters[exit];
            if (!count)
                continue;
            rs_counters[exit] = 0;
            if (rs_exits[exit]->is_counted_elsewhere)
                continue;
            if (rs_exits[exit]->includes_next)
                count -= rs_counters[exit + 1];
            rs_shortcuts_observe(rs_exits[exit], count);
            while (old < old_end && old->exit < exit)
                append(&merged, *old++);
            if (old < old_end && old->exit == exit)
                count += old++->count;
            if (count)
                append(&merged, (RsCount){exit, count});
        }
    }
    while (old < old_end)
        append(&merged, *old++);

    RsTally spare = *tally;
    *tally = merged;
    merged = spare;
}
