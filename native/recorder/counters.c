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
    RsExit *exit = rs_exit_intern(block, block->instructions, rs_known(block)->indirect_kind, target);
    if (!rs_counting(exit)->computed) {
        rs_counting(exit)->computed = exit;
        rs_counting(exit)->sibling = rs_known(block)->computed_exits;
        rs_known(block)->computed_exits = exit;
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

void rs_counters_collect(RsTally *tally)
{
    static RsTally fresh;
    fresh.size = 0;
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
            if (rs_counting(rs_exits[exit])->is_counted_elsewhere)
                continue;
            if (rs_counting(rs_exits[exit])->includes_next)
                count -= rs_counters[exit + 1];
            rs_shortcuts_observe(rs_exits[exit], count);
            rs_tally_append(&fresh, (RsCount){exit, count});
        }
    }
    rs_tally_merge(tally, &fresh);
}
