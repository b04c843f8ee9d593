/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-or-later */
#include "tally.h"

void rs_tally_merge(RsTally *tally, const RsTally *more)
{
    static RsTally merged;
    const RsCount *old = tally->counts, *old_end = old + tally->size;
    merged.size = 0;
    for (size_t i = 0; i < more->size; i++) {
        RsCount count = more->counts[i];
        while (old < old_end && old->exit < count.exit)
            rs_tally_append(&merged, *old++);
        if (old < old_end && old->exit == count.exit)
            count.count += old++->count;
        if (count.count)
            rs_tally_append(&merged, count);
    }
    while (old < old_end)
        rs_tally_append(&merged, *old++);

    RsTally spare = *tally;
    *tally = merged;
    merged = spare;
}

void rs_tally_subtract(RsTally *rest, const RsTally *whole, const RsTally *part)
{
    const RsCount *taken = part->counts, *taken_end = taken + part->size;
    rest->size = 0;
    for (size_t i = 0; i < whole->size; i++) {
        RsCount count = whole->counts[i];
        while (taken < taken_end && taken->exit < count.exit)
            taken++;
        if (taken < taken_end && taken->exit == count.exit)
            count.count -= RS_MIN(taken->count, count.count);
        if (count.count)
            rs_tally_append(rest, count);
    }
}

uint64_t rs_tally_define(const RsTally *tally)
{
    uint64_t repeats = 0;
    for (size_t i = 0; i < tally->size; i++) {
        RsExitState state = rs_exit_states[tally->counts[i].exit];
        if (state.written_to != rs_output_serial)
            rs_define_exit(rs_exits[tally->counts[i].exit]);
        repeats += state.repeats ? tally->counts[i].count : 0;
    }
    rs_queue_definitions();
    return repeats;
}

void rs_put_tally(RsBuffer *payload, const RsTally *tally)
{
    rs_put_number(payload, tally->size);
    for (size_t i = 0; i < tally->size; i++) {
        rs_put_number(payload, tally->counts[i].exit - (i ? tally->counts[i - 1].exit : 0));
        rs_put_number(payload, tally->counts[i].count);
    }
}
