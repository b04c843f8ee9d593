/* The run-time library of traced builds. loops/tracing/instrument.py writes the calls of runshape_*.
 *
 * Each thread has a tracer of its own, so nothing here takes a lock. A tracer's clock ticks at each
 * iteration. An earlier access at time t is carried by the open loop with entered_at <= t < iteration_at. */
#ifndef LT_TRACER_H
#define LT_TRACER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

#define LT_EXPORT __attribute__((visibility("default")))
#define LT_INLINE static inline __attribute__((always_inline))
#define LT_RARE __attribute__((noinline, cold))
#define LT_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define LT_GOLDEN UINT64_C(0x9e3779b97f4a7c15)

/* The order of `Kind` in model/trace.py, and then the model CPU's cycles. */
enum { LT_LOADS, LT_STORES, LT_CYCLES = 16, LT_COUNTS };
enum { LT_MEMORY_CYCLES = 3 };

/* A function's loops, accesses, calls and straight runs of code are its points. 0 is no point. */
typedef uint32_t lt_point;

/* One in the program for each traced function. It gets its numbers when it first runs. */
typedef struct {
    lt_point first_point;
    uint32_t points;
    uint64_t description_bytes;
    const uint8_t *description;
    const void *address;
} lt_function;

/* A copy that outlives dlclose. */
typedef struct lt_description {
    struct lt_description *next;
    lt_point first_point;
    uint64_t size_bytes;
    uint8_t bytes[];
} lt_description;

enum { LT_RAW, LT_WAR, LT_WAW, LT_NESTED, LT_UNTRACED, LT_UNTRACED_NS, LT_REPEATED };

typedef struct {
    uint64_t ends, loop_and_kind;
} lt_dependence;

/* A dependence that `loop` carried from `source` to `sink`, or an amount that belongs to these points. */
typedef struct lt_tally {
    struct lt_tally *next;
    lt_point loop, source, sink;
    uint32_t kind;
    uint64_t amount;
    uint64_t noted_at;
} lt_tally;

/* A window holds samples: a header, and then an entry's first events, without those of loops inside it.
 * An event is an address, or has a tag in its top byte. */
enum { LT_SAMPLE_PRIORITY, LT_SAMPLE_EVENTS, LT_SAMPLE_PASSES, LT_SAMPLE_HEADER };
#define LT_EVENT_PASS (UINT64_C(0xfe) << 56)
#define LT_EVENT_NESTED (UINT64_C(0xfd) << 56)
#define LT_EVENT_UNTRACED (UINT64_C(0xfc) << 56)

typedef struct lt_loop {
    struct lt_loop *next;
    lt_point point;
    uint32_t open_entries;
    uint64_t entries, iterations, most_iterations, own_cycles, bytes_in, bytes_out, is_too_deep;
    uint64_t counts[LT_COUNTS], counts_at_entry[LT_COUNTS];
    lt_tally *nesting;
    uint64_t *window, window_words, priority_limit;
} lt_loop;

/* An open entry of a loop. Instrumented code counts `iterations`. */
typedef struct {
    uint64_t iterations;
    uint64_t entered_at, iteration_at;
    /* Added to the frame below when this one closes, which may have been charged in advance. */
    int64_t bytes_in, bytes_out;
    uint32_t depth;
    lt_point point;
    /* For a cell's `earlier_reads`: the bit of this depth, and the bits up to it. */
    uint32_t bit, bits;
    lt_loop *loop;
    uint64_t passes, cycles_at_entry, nested_cycles;
    /* The sample that is being taken, and its end while another frame is on top. */
    uint64_t *sample, *cursor, *limit;
} lt_frame;

enum { LT_WHOLE, LT_HALVES, LT_BYTES };
enum { LT_TRACKED_DEPTH = 32 };

/* The history of 8, 4 or 1 bytes. */
typedef struct {
    uint64_t touched_at, written_at;
    /* No writer: fresh memory. No reader: not read since the write. */
    lt_point writer, reader;
    /* A bit for each depth whose loop read it in an iteration before that of `touched_at`. */
    uint32_t earlier_reads;
    /* Of a word's cell: which of its page's planes holds the word's history. */
    uint32_t grain;
} lt_cell;

enum { LT_PAGE_BITS = 16, LT_PAGE_BYTES = 1 << LT_PAGE_BITS, LT_PAGE_SLOTS = 1 << 14 };
/* Pages are numbered from 1, since 0 marks an empty slot. */
#define LT_FIRST_PAGE 1
#define LT_NO_PAGE (UINT64_C(1) << 60)

typedef struct {
    uint64_t number;
    lt_cell *planes[3];
} lt_page;

typedef struct lt_spilled_page {
    lt_page page;
    struct lt_spilled_page *next;
} lt_spilled_page;

typedef struct {
    uint8_t *spare;
    size_t spare_bytes;
} lt_arena;

enum { LT_TALLY_BITS = 14, LT_TARGET_BITS = 10, LT_RECENT_BITS = 12 };

typedef struct lt_tracer {
    /* Instrumented code uses these three. */
    uint64_t counts[LT_COUNTS];
    lt_frame *top;
    uint64_t depth;

    /* Where the next event goes, and how far they may go. */
    uint64_t *cursor, *limit;
    /* Added to page numbers on the quick paths. It makes every page miss when they must not be taken. */
    uint64_t page_bias;
    uint64_t clock;
    lt_frame *frames;
    uint64_t frame_capacity;
    lt_loop **loops_by_point, *loops;
    uint64_t point_capacity;
    /* The call in progress, until its target proves to be traced. */
    const void *call_target;
    lt_point call, freeing_call;
    uint64_t call_start_ns;
    lt_arena arena, shadow_arena;
    struct lt_tracer *next;
    bool is_taken;
    const void *traced_targets[1 << LT_TARGET_BITS];
    lt_tally *tallies[1 << LT_TALLY_BITS];
    /* A dependence is mostly one that was seen a moment ago. */
    lt_dependence recent_dependences[1 << LT_RECENT_BITS];
    /* Each slot's last used page, one load away from its cells, and then its others. */
    lt_page pages[LT_PAGE_SLOTS];
    lt_spilled_page *spilled_pages[LT_PAGE_SLOTS];
} lt_tracer;

/* arena.c. Memory is zeroed, is never given back, and does not come from the program's malloc. */
void *lt_map(size_t size_bytes);
void *lt_allocate(lt_tracer *tracer, size_t size_bytes);
void *lt_allocate_shadow(lt_tracer *tracer, size_t size_bytes);

/* threads.c */
extern _Thread_local lt_tracer *lt_current;
extern lt_tracer *lt_tracers;
extern lt_description *lt_descriptions;

/* loops.c */
LT_EXPORT void runshape_leave(lt_tracer *tracer, uint64_t depth);
void lt_forget_counts(lt_tracer *tracer);

/* window.c */
void lt_sample_begin(lt_tracer *tracer, lt_frame *frame);
void lt_sample_pass(lt_tracer *tracer);
void lt_sample_end(lt_tracer *tracer, lt_frame *frame);

/* calls.c */
void lt_note_arrival(lt_tracer *tracer, const void *address);

/* shadow.c */
lt_page *lt_find_page(lt_tracer *tracer, uint64_t address, bool create);
lt_cell *lt_split(lt_tracer *tracer, lt_page *page, uint64_t address, uint32_t grain);

/* access.c */
void lt_release(lt_tracer *tracer, uint64_t address, uint64_t size_bytes);

/* tallies.c */
lt_tally *lt_tally_of(lt_tracer *tracer, uint32_t kind, lt_point loop, lt_point source, lt_point sink);

/* process.c and output.c */
enum { LT_EXITED, LT_SIGNALLED, LT_LEFT };
void lt_process_init(void);
void lt_output_init(void);
void lt_output_write(uint64_t ending, uint64_t code);

/* The quick paths record no events, and search the stack of loops one frame at a time. */
LT_INLINE void lt_choose_paths(lt_tracer *tracer)
{
    bool is_quick = tracer->cursor == tracer->limit && tracer->depth < LT_TRACKED_DEPTH;
    tracer->page_bias = is_quick ? LT_FIRST_PAGE : LT_NO_PAGE;
}

LT_INLINE void lt_event(lt_tracer *tracer, uint64_t event)
{
    if (LT_UNLIKELY(tracer->cursor < tracer->limit))
        *tracer->cursor++ = event;
}

#pragma GCC visibility pop

#endif
