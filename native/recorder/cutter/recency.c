/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "recency.h"

#include "code.h"
#include "output.h"
#include "words.h"

enum { SPAN_BITS = 18, SPAN_LINES = 1 << (SPAN_BITS - RS_LINE_BITS), PAGE_LINES = 64, SLOTS = 1 << 12 };
enum { AGES = 1 << 16, CHUNK_BYTES = 1 << 24 };

typedef struct Span {
    struct Span *next; /* these two make it a VgHashNode */
    UWord number;
    UInt stamps[SPAN_LINES][2]; /* of the last load and store; 0 for never */
} Span;

static VgHashTable *spans;
static UInt now;

/* A direct-mapped cache in front of `spans`. Its numbers are 1 too high, so that it starts empty. */
static struct {
    UWord number;
    Span *span;
} slots[SLOTS];

static __attribute__((noinline)) void fill_slot(UWord number)
{
    if (!spans)
        spans = VG_(HT_construct)("runshape.spans");
    Span *span = VG_(HT_lookup)(spans, number);
    if (!span) {
        span = rs_alloc(1, sizeof *span);
        span->number = number;
        VG_(HT_add_node)(spans, span);
    }
    slots[number % SLOTS].number = number + 1;
    slots[number % SLOTS].span = span;
}

RS_INLINE UInt *stamps_of(ULong address)
{
    UWord number = address >> SPAN_BITS;
    if (RS_UNLIKELY(slots[number % SLOTS].number != number + 1))
        fill_slot(number);
    return slots[number % SLOTS].span->stamps[(address >> RS_LINE_BITS) % SPAN_LINES];
}

Long rs_recency_note(const ULong *words, SizeT count)
{
    const UInt stamp = ++now;
    Long instructions = 0;
    for (SizeT i = 0; i < count; i++) {
        ULong word = words[i];
        instructions += RS_INSTRUCTIONS_OF(word);
        stamps_of(RS_ADDRESS_OF(word))[(RS_TAG_OF(word) & RS_TAG_STORES) != 0] = stamp;
    }
    return instructions;
}

static void stamp_fetched_lines(void)
{
    for (UInt id = 0; id < rs_code_count; id++) {
        const UInt *own = stamps_of(RS_BLOCK_ADDRESS(id));
        UInt stamp = VG_MAX(own[0], own[1]);
        Addr start = rs_code[id]->start, end = start + rs_code[id]->size_bytes;
        for (Addr line = VG_ROUNDDN(start, 1 << RS_LINE_BITS); stamp && line < end;
             line += 1 << RS_LINE_BITS) {
            UInt *fetched = stamps_of(RS_FETCH_SPACE + line);
            *fetched = VG_MAX(*fetched, stamp);
        }
    }
}

static Span *next_span_of_lines(void)
{
    Span *span = VG_(HT_Next)(spans);
    while (span && span->number >= RS_BLOCK_SPACE >> SPAN_BITS)
        span = VG_(HT_Next)(spans);
    return span;
}

/* The stamp from which on at least `lines` lines were touched, if there are so many. */
static UInt oldest_stamp(ULong lines)
{
    static ULong by_age[AGES];
    const UInt step = now / AGES + 1;
    VG_(memset)(by_age, 0, sizeof by_age);
    VG_(HT_ResetIter)(spans);
    for (const Span *span; (span = next_span_of_lines());) {
        for (UInt line = 0; line < SPAN_LINES; line++) {
            UInt stamp = VG_MAX(span->stamps[line][0], span->stamps[line][1]);
            if (stamp)
                by_age[stamp / step]++;
        }
    }
    UInt age = AGES;
    for (ULong seen = 0; age && seen < lines;)
        seen += by_age[--age];
    return VG_MAX(age * step, 1);
}

static RsBuffer touches;

static void put_touch(const Span *span, UInt line, Bool stores)
{
    ULong touch[] = {span->number << SPAN_BITS | line << RS_LINE_BITS | stores, span->stamps[line][stores]};
    rs_put_raw(&touches, touch, sizeof touch);
}

/* An older store is replayed as well as the last load, and the simulator's caches decide if it is still
 * dirty. */
static void put_page(const Span *span, UInt first_line, UInt oldest)
{
    UInt latest = 0, latest_line = 0;
    for (UInt line = first_line; line < first_line + PAGE_LINES; line++) {
        UInt loaded = span->stamps[line][0], stored = span->stamps[line][1];
        if (stored >= oldest)
            put_touch(span, line, True);
        if (loaded >= oldest && loaded > stored)
            put_touch(span, line, False);
        if (VG_MAX(loaded, stored) > latest) {
            latest = VG_MAX(loaded, stored);
            latest_line = line;
        }
    }
    if (latest && latest < oldest)
        put_touch(span, latest_line, span->stamps[latest_line][1] == latest);
}

static void queue_touches(ULong window)
{
    static RsBuffer payload;
    rs_put_number(&payload, window);
    rs_put_raw(&payload, touches.bytes, touches.size);
    touches.size = 0;
    rs_output_chunk("WARM", &payload);
    rs_output_flush();
}

void rs_recency_write(ULong window, ULong lines)
{
    if (!lines || !spans)
        return;
    stamp_fetched_lines();
    UInt oldest = oldest_stamp(lines);
    VG_(HT_ResetIter)(spans);
    for (const Span *span; (span = next_span_of_lines());) {
        /* Accesses that were masked off are logged at address 0. */
        for (UInt line = span->number ? 0 : PAGE_LINES; line < SPAN_LINES; line += PAGE_LINES)
            put_page(span, line, oldest);
        if (touches.size > CHUNK_BYTES)
            queue_touches(window);
    }
    queue_touches(window);
}
