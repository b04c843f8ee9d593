/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-or-later */
#include "recency.h"

#include "code.h"
#include "output.h"
#include "table.h"
#include "words.h"

enum { SPAN_BITS = 18, SPAN_LINES = 1 << (SPAN_BITS - RS_LINE_BITS), PAGE_LINES = 64, SLOTS = 1 << 12 };
enum { AGES = 1 << 16, CHUNK_BYTES = 1 << 24 };

typedef struct {
    uint64_t number;
    uint32_t stamps[SPAN_LINES][2]; /* of the last load and store; 0 for never */
} Span;

static Span **spans; /* from 1 */
static RsTable by_number;
static uint32_t now;

/* A direct-mapped cache in front of `spans`. Its numbers are 1 too high, so that it starts empty. */
static struct {
    uint64_t number;
    Span *span;
} slots[SLOTS];

static bool has_number(uint32_t place, const void *number)
{
    return spans[place]->number == *(const uint64_t *)number;
}

static __attribute__((noinline)) void fill_slot(uint64_t number)
{
    static size_t capacity;
    uint32_t place = rs_table_find(&by_number, number, has_number, &number);
    if (!place) {
        place = by_number.count + 1;
        spans = rs_grow(spans, &capacity, place + 1, sizeof *spans);
        spans[place] = rs_alloc(1, sizeof(Span));
        spans[place]->number = number;
        rs_table_add(&by_number, number, place);
    }
    slots[number % SLOTS].number = number + 1;
    slots[number % SLOTS].span = spans[place];
}

RS_INLINE uint32_t *stamps_of(uint64_t address)
{
    uint64_t number = address >> SPAN_BITS;
    if (RS_UNLIKELY(slots[number % SLOTS].number != number + 1))
        fill_slot(number);
    return slots[number % SLOTS].span->stamps[(address >> RS_LINE_BITS) % SPAN_LINES];
}

int64_t rs_recency_note(const uint64_t *words, size_t count)
{
    const uint32_t stamp = ++now;
    int64_t instructions = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t word = words[i];
        instructions += RS_INSTRUCTIONS_OF(word);
        stamps_of(RS_ADDRESS_OF(word))[(RS_TAG_OF(word) & RS_TAG_STORES) != 0] = stamp;
    }
    return instructions;
}

static void stamp_fetched_lines(void)
{
    for (uint32_t id = 0; id < rs_code_count; id++) {
        const uint32_t *own = stamps_of(RS_BLOCK_ADDRESS(id));
        uint32_t stamp = RS_MAX(own[0], own[1]);
        uint64_t start = rs_code[id]->start, end = start + rs_code[id]->size_bytes;
        for (uint64_t line = start >> RS_LINE_BITS << RS_LINE_BITS; stamp && line < end;
             line += 1 << RS_LINE_BITS) {
            uint32_t *fetched = stamps_of(RS_FETCH_SPACE + line);
            *fetched = RS_MAX(*fetched, stamp);
        }
    }
}

/* The one after `place`, which it moves on; or NULL. */
static const Span *next_span_of_lines(uint32_t *place)
{
    while (++*place <= by_number.count) {
        if (spans[*place]->number < RS_BLOCK_SPACE >> SPAN_BITS)
            return spans[*place];
    }
    return NULL;
}

/* The stamp from which on at least `lines` lines were touched, if there are so many. */
static uint32_t oldest_stamp(uint64_t lines)
{
    static uint64_t by_age[AGES];
    const uint32_t step = now / AGES + 1;
    memset(by_age, 0, sizeof by_age);
    uint32_t place = 0;
    for (const Span *span; (span = next_span_of_lines(&place));) {
        for (uint32_t line = 0; line < SPAN_LINES; line++) {
            uint32_t stamp = RS_MAX(span->stamps[line][0], span->stamps[line][1]);
            if (stamp)
                by_age[stamp / step]++;
        }
    }
    uint32_t age = AGES;
    for (uint64_t seen = 0; age && seen < lines;)
        seen += by_age[--age];
    return RS_MAX(age * step, 1);
}

static RsBuffer touches;

static void put_touch(const Span *span, uint32_t line, bool stores)
{
    uint64_t touch[] = {span->number << SPAN_BITS | line << RS_LINE_BITS | stores,
                        span->stamps[line][stores]};
    rs_put_raw(&touches, touch, sizeof touch);
}

/* An older store is replayed as well as the last load, and the simulator's caches decide if it is still
 * dirty. */
static void put_page(const Span *span, uint32_t first_line, uint32_t oldest)
{
    uint32_t latest = 0, latest_line = 0;
    for (uint32_t line = first_line; line < first_line + PAGE_LINES; line++) {
        uint32_t loaded = span->stamps[line][0], stored = span->stamps[line][1];
        if (stored >= oldest)
            put_touch(span, line, true);
        if (loaded >= oldest && loaded > stored)
            put_touch(span, line, false);
        if (RS_MAX(loaded, stored) > latest) {
            latest = RS_MAX(loaded, stored);
            latest_line = line;
        }
    }
    if (latest && latest < oldest)
        put_touch(span, latest_line, span->stamps[latest_line][1] == latest);
}

static void queue_touches(uint64_t window)
{
    static RsBuffer payload;
    rs_put_number(&payload, window);
    rs_put_raw(&payload, touches.bytes, touches.size);
    touches.size = 0;
    rs_output_chunk("WARM", &payload);
    rs_output_flush();
}

void rs_recency_write(uint64_t window, uint64_t lines)
{
    if (!lines || !spans)
        return;
    stamp_fetched_lines();
    uint32_t oldest = oldest_stamp(lines);
    uint32_t place = 0;
    for (const Span *span; (span = next_span_of_lines(&place));) {
        /* Accesses that were masked off are logged at address 0. */
        for (uint32_t line = span->number ? 0 : PAGE_LINES; line < SPAN_LINES; line += PAGE_LINES)
            put_page(span, line, oldest);
        if (touches.size > CHUNK_BYTES)
            queue_touches(window);
    }
    queue_touches(window);
}
