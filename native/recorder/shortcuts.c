/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "shortcuts.h"

/* About what a new translation costs, in look-ups. A block waits ever longer for its next one. */
enum { FIRST_THRESHOLD = 4000, THRESHOLD_GROWTH = 8, MAX_SHORTCUTS = 8, LEAST_PERCENT = 3 };

extern void VG_(discard_translations)(Addr start, ULong size, const HChar *who);

static RsBlock **due;
static SizeT due_count, due_capacity;

void rs_shortcuts_observe(RsExit *exit, ULong count)
{
    if (!rs_counting(exit)->computed)
        return;
    rs_counting(rs_counting(exit)->computed)->executions += count;
    if (rs_counting(exit)->computed != exit)
        return;
    RsBlock *block = exit->block;
    ULong threshold =
        rs_known(block)->look_up_threshold ? rs_known(block)->look_up_threshold : FIRST_THRESHOLD;
    rs_known(block)->look_ups += count;
    if (rs_known(block)->look_ups >= threshold) {
        rs_known(block)->look_up_threshold = THRESHOLD_GROWTH * rs_known(block)->look_ups;
        due = rs_grow(due, &due_capacity, due_count + 1, sizeof *due);
        due[due_count++] = block;
    }
}

/* A shortcut names its target's module for good, so that must stay in place as long as the block does. */
static Bool is_stable(const RsExit *exit)
{
    const RsModule *module = exit->target.module;
    return module && (module->is_permanent || module == exit->block->location.module) &&
           rs_same_location(rs_locate(exit->target_address), exit->target);
}

static Bool plan(RsBlock *block)
{
    const RsExit *best[MAX_SHORTCUTS + 1];
    UInt count = 0;
    ULong total = 0;
    for (const RsExit *exit = rs_known(block)->computed_exits; exit; exit = rs_counting(exit)->sibling)
        total += rs_counting(exit)->executions;
    for (const RsExit *exit = rs_known(block)->computed_exits; exit; exit = rs_counting(exit)->sibling) {
        if (100 * rs_counting(exit)->executions < LEAST_PERCENT * total || !is_stable(exit))
            continue;
        UInt place = count;
        for (; place && rs_counting(best[place - 1])->executions < rs_counting(exit)->executions; place--)
            best[place] = best[place - 1];
        best[place] = exit;
        count = VG_MIN(count + 1, MAX_SHORTCUTS);
    }

    Bool is_new = count != rs_known(block)->shortcuts;
    for (UInt i = 0; i < count && !is_new; i++)
        is_new = rs_counting(rs_exits[rs_known(block)->first_shortcut + i])->computed != best[i];
    if (!is_new)
        return False;

    /* One more counter takes whatever passes all of the shortcuts. */
    rs_known(block)->shortcuts = count;
    rs_known(block)->first_shortcut = rs_exit_count + 1;
    for (UInt i = 0; i < count; i++) {
        RsExit *shortcut = rs_exit_new(block, block->instructions, best[i]->kind, best[i]->target_address);
        rs_counting(shortcut)->computed = rs_counting(best[i])->computed;
        rs_counting(shortcut)->includes_next = True;
    }
    rs_counting(rs_exit_new(NULL, 0, RS_FALL, 0))->is_counted_elsewhere = True;
    return True;
}

void rs_shortcuts_update(void)
{
    while (due_count) {
        RsBlock *block = due[--due_count];
        if (plan(block))
            VG_(discard_translations)(block->start, 1, "runshape");
    }
}
