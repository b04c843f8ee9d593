/* Loads and stores: the dependences that loops carry, and the distinct bytes that go in and out of them.
 *
 * Bytes are counted as in Coppa, Demetrescu and Finocchi, "Input-Sensitive Profiling" (PLDI 2012), with
 * loops in the place of routines. */
#include "tracer.h"

/* A loop often walks more arrays at once than the processor's own prefetcher follows. */
enum { PREFETCHED_CELLS = 8 };

typedef enum { READ, WRITE, RENEW, RELEASE } action;

/* The innermost open loop that was already open at `time`, or else the frame below all loops. */
LT_INLINE lt_frame *frame_at(const lt_tracer *tracer, uint64_t time, bool may_be_deep)
{
    lt_frame *high = tracer->top;
    for (lt_frame *low = tracer->frames; may_be_deep && high - low > LT_TRACKED_DEPTH;) {
        lt_frame *middle = low + (high - low) / 2;
        if (time < middle->entered_at)
            high = middle;
        else
            low = middle;
    }
    while (time < high->entered_at)
        high--;
    return high;
}

static __attribute__((noinline)) void note(lt_tracer *tracer, uint32_t kind, lt_point sink, lt_point source,
                                           lt_point loop)
{
    lt_dependence seen = {(uint64_t)source << 32 | sink, (uint64_t)loop << 2 | kind};
    uint64_t slot = (seen.ends + (seen.loop_and_kind << 16)) * LT_GOLDEN >> (64 - LT_RECENT_BITS);
    lt_dependence *recent = &tracer->recent_dependences[slot];
    if (LT_UNLIKELY(recent->ends != seen.ends || recent->loop_and_kind != seen.loop_and_kind)) {
        *recent = seen;
        lt_tally_of(tracer, kind, loop, source, sink);
    }
}

LT_INLINE void read_cell(lt_tracer *tracer, lt_cell *cell, uint32_t size_bytes, lt_point point,
                         bool may_be_deep)
{
    lt_frame *top = tracer->top, *last = top;
    uint64_t touched_at = cell->touched_at;
    if (touched_at >= top->iteration_at)
        return;
    cell->touched_at = top->iteration_at;
    if (touched_at < top->entered_at) {
        __builtin_prefetch(cell + PREFETCHED_CELLS, 1);
        last = frame_at(tracer, touched_at, may_be_deep);
        top->bytes_in += size_bytes;
        last->bytes_in -= size_bytes;
        cell->earlier_reads &= last->bits;
    }
    if (touched_at >= last->iteration_at) {
        cell->reader = point;
        return;
    }
    if (cell->reader)
        cell->earlier_reads |= last->bit;
    cell->reader = point;
    /* A loop further out that carries this value was told by the read before. */
    if (cell->written_at >= last->entered_at && cell->writer)
        note(tracer, LT_RAW, point, cell->writer, last->point);
}

/* A write to a cell that an earlier iteration wrote or read. */
static __attribute__((noinline)) void overwrite(lt_tracer *tracer, lt_cell *cell, lt_point point,
                                                lt_frame *written)
{
    if (cell->written_at < written->iteration_at && cell->writer)
        note(tracer, LT_WAW, point, cell->writer, written->point);
    if (cell->reader) {
        lt_frame *read = frame_at(tracer, cell->touched_at, tracer->page_bias == LT_NO_PAGE);
        if (cell->touched_at < read->iteration_at)
            note(tracer, LT_WAR, point, cell->reader, read->point);
        for (uint32_t depths = cell->earlier_reads & read->bits; depths; depths &= depths - 1)
            note(tracer, LT_WAR, point, cell->reader, tracer->frames[__builtin_ctz(depths)].point);
    }
    cell->touched_at = cell->written_at = tracer->top->iteration_at;
    cell->writer = point;
    cell->reader = cell->earlier_reads = 0;
}

LT_INLINE void write_cell(lt_tracer *tracer, lt_cell *cell, uint32_t size_bytes, lt_point point,
                          bool may_be_deep)
{
    lt_frame *top = tracer->top;
    if (cell->written_at < top->iteration_at) {
        __builtin_prefetch(cell + PREFETCHED_CELLS, 1);
        lt_frame *last = frame_at(tracer, cell->written_at, may_be_deep);
        top->bytes_out += size_bytes;
        last->bytes_out -= size_bytes;
        if (cell->reader || (cell->written_at < last->iteration_at && cell->writer)) {
            overwrite(tracer, cell, point, last);
            return;
        }
        cell->touched_at = cell->written_at = top->iteration_at;
    }
    cell->writer = point;
    cell->reader = cell->earlier_reads = 0;
}

LT_INLINE void act(lt_tracer *tracer, action what, lt_cell *cell, uint32_t size_bytes, lt_point point)
{
    if (what == READ)
        read_cell(tracer, cell, size_bytes, point, true);
    else if (what != RENEW)
        write_cell(tracer, cell, what == WRITE ? size_bytes : 0, point, true);
    if (what == RENEW || what == RELEASE)
        *cell = (lt_cell){.touched_at = tracer->top->iteration_at, .written_at = tracer->top->iteration_at};
}

LT_INLINE void act_on_page(lt_tracer *tracer, action what, lt_page *page, uint64_t address, uint64_t end,
                           lt_point point)
{
    while (address < end) {
        lt_cell *word = page->planes[LT_WHOLE] + address % LT_PAGE_BYTES / 8;
        uint64_t offset = address % 8, size = end - address < 8 - offset ? end - address : 8 - offset;
        if (size == 8 && (word->grain == LT_WHOLE || what == RENEW)) {
            act(tracer, what, word, 8, point);
        } else {
            lt_cell *cells = lt_split(tracer, page, address, (offset | size) % 4 ? LT_BYTES : LT_HALVES);
            uint32_t shift = word->grain == LT_HALVES ? 2 : 0;
            for (uint64_t part = offset >> shift; part < (offset + size) >> shift; part++)
                act(tracer, what, cells + part, 1 << shift, point);
            if (size == 8 && what == RELEASE)
                act(tracer, RENEW, word, 8, point);
        }
        address += size;
    }
}

LT_INLINE void act_on_range(lt_tracer *tracer, action what, uint64_t address, uint64_t size, lt_point point)
{
    /* What happens outside all loops is older than any loop that is yet to open. */
    if (tracer->depth == 0)
        return;
    for (uint64_t end = address + size; address < end;) {
        uint64_t page_end = (address | (LT_PAGE_BYTES - 1)) + 1;
        uint64_t stop = end - address < page_end - address ? end : page_end;
        /* A large allocation gets its shadow only where it is used. */
        bool needs_shadow = what == READ || what == WRITE || (what == RENEW && size < LT_PAGE_BYTES);
        lt_page *page = lt_find_page(tracer, address, needs_shadow);
        if (page)
            act_on_page(tracer, what, page, address, stop, point);
        address = stop;
    }
}

LT_EXPORT __attribute__((noinline)) void runshape_read(lt_tracer *tracer, uint64_t address, lt_point point,
                                                       uint64_t size_bytes)
{
    lt_event(tracer, address);
    act_on_range(tracer, READ, address, size_bytes, point);
}

LT_EXPORT __attribute__((noinline)) void runshape_write(lt_tracer *tracer, uint64_t address, lt_point point,
                                                        uint64_t size_bytes)
{
    lt_event(tracer, address);
    act_on_range(tracer, WRITE, address, size_bytes, point);
}

/* The one cell that is exactly these bytes, if it is at hand and the quick paths are open. */
LT_INLINE lt_cell *ready_cell(lt_tracer *tracer, uint64_t address, uint32_t size_bytes)
{
    uint32_t grain = size_bytes == 8 ? LT_WHOLE : size_bytes == 4 ? LT_HALVES : LT_BYTES;
    uint64_t number = (address >> LT_PAGE_BITS) + tracer->page_bias;
    lt_page *page = &tracer->pages[number % LT_PAGE_SLOTS];
    if (LT_UNLIKELY(page->number != number || address % size_bytes ||
                    page->planes[LT_WHOLE][address % LT_PAGE_BYTES / 8].grain != grain))
        return NULL;
    return page->planes[grain] + address % LT_PAGE_BYTES / size_bytes;
}

#define SIZED(name, size_bytes)                                                                              \
    LT_EXPORT void runshape_##name##size_bytes(lt_tracer *tracer, uint64_t address, lt_point point)          \
    {                                                                                                        \
        lt_cell *cell = ready_cell(tracer, address, size_bytes);                                             \
        if (cell)                                                                                            \
            name##_cell(tracer, cell, size_bytes, point, false);                                             \
        else                                                                                                 \
            runshape_##name(tracer, address, point, size_bytes);                                             \
    }

SIZED(read, 1)
SIZED(read, 4)
SIZED(read, 8)
SIZED(write, 1)
SIZED(write, 4)
SIZED(write, 8)

/* For memcpy, memmove and memset, which the model CPU does a word at a time. */
LT_EXPORT void runshape_bulk(lt_tracer *tracer, uint64_t address, lt_point point, uint64_t size_bytes,
                             uint32_t is_write)
{
    tracer->counts[is_write ? LT_STORES : LT_LOADS] += (size_bytes + 7) / 8;
    tracer->counts[LT_CYCLES] += (size_bytes + 7) / 8 * LT_MEMORY_CYCLES;
    lt_event(tracer, size_bytes);
    if (is_write)
        runshape_write(tracer, address, point, size_bytes);
    else
        runshape_read(tracer, address, point, size_bytes);
}

/* What a library function is known to read or write. It leaves no event, as the models do not count it. */
LT_EXPORT __attribute__((noinline)) void runshape_touch(lt_tracer *tracer, uint64_t address, lt_point point,
                                                        uint64_t size_bytes, uint32_t is_write)
{
    act_on_range(tracer, is_write ? WRITE : READ, address, size_bytes, point);
}

/* As far as strnlen reads `text`, or strncmp if there is an `other`. */
LT_EXPORT void runshape_read_string(lt_tracer *tracer, const char *text, const char *other, lt_point point,
                                    uint64_t limit)
{
    uint64_t size_bytes = 0;
    for (bool goes_on = tracer->depth > 0; goes_on && size_bytes < limit; size_bytes++)
        goes_on = text[size_bytes] && (!other || text[size_bytes] == other[size_bytes]);
    runshape_touch(tracer, (uintptr_t)text, point, size_bytes, false);
}

/* A variable or an allocation begins its life, and has nothing to do with what was there before. */
LT_EXPORT void runshape_renew(lt_tracer *tracer, uint64_t address, uint64_t size_bytes)
{
    if (address)
        act_on_range(tracer, RENEW, address, size_bytes, 0);
}

/* Before a call of free or delete, which conflicts with other iterations' uses as a write does. */
LT_EXPORT void runshape_freeing(lt_tracer *tracer, lt_point call)
{
    tracer->freeing_call = call;
}

void lt_release(lt_tracer *tracer, uint64_t address, uint64_t size_bytes)
{
    if (tracer->freeing_call)
        act_on_range(tracer, RELEASE, address, size_bytes, tracer->freeing_call);
    else
        act_on_range(tracer, RENEW, address, size_bytes, 0);
}
