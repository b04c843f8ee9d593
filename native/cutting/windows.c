/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-or-later */
#include "windows.h"

#include "code.h"
#include "markers.h"
#include "output.h"
#include "plan.h"
#include "recency.h"
#include "words.h"

typedef enum { WAITING, OPEN, CLOSED } Stage;

typedef struct {
    Stage stage;
    int64_t opened_at;
} State;

int64_t rs_executed;

static const RsStateKeeper *keeper;
static State *states;
static uint64_t open_count, replays_left;
static int64_t next_due;
static RsBuffer payload;

void rs_windows_init(const RsStateKeeper *own_keeper)
{
    keeper = own_keeper;
    states = rs_alloc(rs_plan.header.window_count, sizeof *states);
    for (uint64_t window = 0; window < rs_plan.header.window_count; window++)
        replays_left += rs_plan.windows[window].replayed_lines > 0;
}

static void put_blocks(const uint64_t *words, size_t count)
{
    payload.bytes = rs_grow(payload.bytes, &payload.capacity, count * sizeof *words, 1);
    uint64_t *first = (uint64_t *)payload.bytes, *next = first;
    for (size_t i = 0; i < count; i++) {
        *next = words[i];
        next += (RS_TAG_OF(words[i]) & RS_TAG_IS_BLOCK) != 0;
    }
    payload.size = (next - first) * sizeof *words;
}

void rs_windows_take(const uint64_t *words, size_t count)
{
    if (open_count && count) {
        rs_code_define(words, count);
        if (keeper) {
            keeper->take(words, count);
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
    int64_t instructions = 0;
    for (size_t i = 0; i < count; i++)
        instructions += RS_INSTRUCTIONS_OF(words[i]);
    rs_executed += instructions;
}

static int64_t position_of(RsMoment moment)
{
    return rs_marker_position(moment.marker) + moment.delay;
}

static int64_t due(uint64_t window)
{
    const RsWindow *planned = &rs_plan.windows[window];
    switch (states[window].stage) {
    case WAITING:
        return position_of(planned->opens);
    case OPEN:
        return RS_MIN(position_of(planned->closes), states[window].opened_at + planned->most_instructions);
    default:
        return RS_NEVER;
    }
}

static void announce(const char *tag, uint64_t window)
{
    rs_put_number(&payload, window);
    rs_put_number(&payload, rs_executed);
    rs_output_chunk(tag, &payload);
    rs_output_flush();
}

static void open_window(uint64_t window)
{
    states[window] = (State){OPEN, rs_executed};
    replays_left -= rs_plan.windows[window].replayed_lines > 0;
    open_count++;
    announce("OPEN", window);
    if (keeper)
        keeper->open(window);
    rs_recency_write(window, rs_plan.windows[window].replayed_lines);
}

static void close_window(uint64_t window)
{
    states[window].stage = CLOSED;
    open_count--;
    announce("SHUT", window);
}

int64_t rs_windows_update(void)
{
    if (rs_executed < next_due)
        return next_due - rs_executed;
    next_due = RS_NEVER;
    for (uint64_t window = 0; window < rs_plan.header.window_count; window++) {
        if (states[window].stage == WAITING && due(window) <= rs_executed)
            open_window(window);
        if (states[window].stage == OPEN && due(window) <= rs_executed && (!keeper || keeper->close(window)))
            close_window(window);
        next_due = RS_MIN(next_due, due(window));
    }
    return RS_MAX(next_due - rs_executed, 0);
}

void rs_windows_reschedule(void)
{
    next_due = 0;
}
