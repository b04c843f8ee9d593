/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "windows.h"

#include "code.h"
#include "markers.h"
#include "output.h"
#include "plan.h"
#include "recency.h"
#include "state.h"
#include "words.h"

typedef enum { WAITING, OPEN, CLOSED } Stage;

typedef struct {
    Stage stage;
    Long opened_at;
} State;

Long rs_executed;

static State *states;
static ULong open_count, replays_left;
static Long next_due;
static RsBuffer payload;

void rs_windows_init(void)
{
    states = rs_alloc(rs_plan.header.window_count, sizeof *states);
    for (ULong window = 0; window < rs_plan.header.window_count; window++)
        replays_left += rs_plan.windows[window].replayed_lines > 0;
}

static void put_blocks(const ULong *words, SizeT count)
{
    payload.bytes = rs_grow(payload.bytes, &payload.capacity, count * sizeof *words, 1);
    ULong *first = (ULong *)payload.bytes, *next = first;
    for (SizeT i = 0; i < count; i++) {
        *next = words[i];
        next += (RS_TAG_OF(words[i]) & RS_TAG_IS_BLOCK) != 0;
    }
    payload.size = (next - first) * sizeof *words;
}

void rs_windows_take(const ULong *words, SizeT count)
{
    if (open_count && count) {
        rs_code_define(words, count);
        if (rs_state_is_wanted) {
            rs_state_take(words, count);
            put_blocks(words, count);
        } else {
            rs_put_raw(&payload, words, count * sizeof *words);
        }
        rs_output_chunk("WORD", &payload);
        rs_output_flush();
    }
    if (replays_left) {
        rs_executed += rs_recency_note(words, count);
        return;
    }
    Long instructions = 0;
    for (SizeT i = 0; i < count; i++)
        instructions += RS_INSTRUCTIONS_OF(words[i]);
    rs_executed += instructions;
}

static Long position_of(RsMoment moment)
{
    return rs_marker_position(moment.marker) + moment.delay;
}

static Long due(ULong window)
{
    const RsWindow *planned = &rs_plan.windows[window];
    switch (states[window].stage) {
    case WAITING:
        return position_of(planned->opens);
    case OPEN:
        return VG_MIN(position_of(planned->closes), states[window].opened_at + planned->most_instructions);
    default:
        return RS_NEVER;
    }
}

static void announce(const HChar *tag, ULong window)
{
    rs_put_number(&payload, window);
    rs_put_number(&payload, rs_executed);
    rs_output_chunk(tag, &payload);
    rs_output_flush();
}

static void open_window(ULong window)
{
    states[window] = (State){OPEN, rs_executed};
    replays_left -= rs_plan.windows[window].replayed_lines > 0;
    open_count++;
    announce("OPEN", window);
    rs_state_open(window);
    rs_recency_write(window, rs_plan.windows[window].replayed_lines);
}

static void close_window(ULong window)
{
    states[window].stage = CLOSED;
    open_count--;
    announce("SHUT", window);
}

Long rs_windows_update(void)
{
    if (rs_executed < next_due)
        return next_due - rs_executed;
    next_due = RS_NEVER;
    for (ULong window = 0; window < rs_plan.header.window_count; window++) {
        if (states[window].stage == WAITING && due(window) <= rs_executed)
            open_window(window);
        if (states[window].stage == OPEN && due(window) <= rs_executed && rs_state_close(window))
            close_window(window);
        next_due = VG_MIN(next_due, due(window));
    }
    return VG_MAX(next_due - rs_executed, 0);
}

void rs_windows_reschedule(void)
{
    next_due = 0;
}
