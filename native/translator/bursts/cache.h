/* The memory that the tracer shares with one process, and what the tracer knows of the code in it.
 * docs/internals/bursts.md says how it is used. */
#ifndef RS_BURSTS_CACHE_H
#define RS_BURSTS_CACHE_H

#include "code/emit.h"
#include "table.h"

enum { RS_BURST_ENTRIES = 1 << 15, RS_LOGS = 128, RS_LOOKUPS = 1 << 16 };
enum { RS_CODE_BYTES = 64 << 20, RS_MAX_RUNS = 1 << 21 };

/* Of one burst under way. The thread's gs points to it meanwhile. */
typedef struct {
    _Alignas(RS_PAGE_BYTES) uint64_t saved[RS_REGISTERS];
    uint64_t target;                 /* of the latest branch that was indirect, or led to the trap */
    uint64_t resume, resumed_r11;    /* with which the entry goes on */
    uint64_t started_at, stopped_at; /* by the processor's clock */
    uint32_t cursor;                 /* while it is not in its register */
    /* In the trap, it asks, and then looks for an answer as often as its patience says: where to go on. */
    volatile uint32_t is_asking, patience;
    volatile uint64_t answer;
    uint32_t runs[1 + UINT16_MAX]; /* from 1: the run by which each unit was left */
} RsLog;

#define RS_IN_LOG(field) rs_at_gs(offsetof(RsLog, field))

typedef struct {
    /* By the low bits of an indirect branch's target: a unit's check, as its distance from the trap. */
    uint32_t lookups[RS_LOOKUPS];
    uint64_t targets[RS_MAX_RUNS]; /* of the runs that end directly */
    RsLog logs[RS_LOGS];
    uint8_t code[RS_CODE_BYTES];
} RsShared;

typedef enum { RS_RUN_FALLS, RS_RUN_BRANCHES, RS_RUN_BRANCHES_INDIRECTLY } RsRunEnding;

/* Instructions that ran one after another, from the start of a unit to a way out of it. */
typedef struct {
    uint64_t first, last, target;
    uint64_t time_ns; /* at which its code was read */
    RsRunEnding ending;
    uint32_t jump_end;     /* in the code, of the jump to be linked */
    uint32_t next_waiting; /* for the same target to have a unit */
    uint32_t original;     /* if this is an indirect run's twin, which has one of its targets */
    uint32_t latest_twin;
    uint32_t count;       /* in the burst that is being tallied */
    uint32_t file_number; /* from 1, once it is written */
} RsRun;

typedef struct {
    uint64_t start;
    uint32_t check, jump_end, body; /* in the code; the jump is the check's, to the next check */
    bool is_looked_up;
} RsUnit;

/* From `offset` in the code on, the program is at `address`, and the registers in `saved` are in the log. */
typedef struct {
    uint64_t address; /* or one of the two below */
    uint32_t offset, saved;
} RsPlace;

/* The log's `target`, and that of the run at the cursor. */
enum { RS_AT_TARGET, RS_AT_EXIT };

/* The cursor is in its register where the program's is saved, unless `saved` has this bit too. */
enum { RS_CURSOR_IS_IN_LOG = 1 << RS_REGISTERS };

typedef struct {
    RsShared *shared;
    uint64_t address; /* of that, in the process */
    RsCode code;
    uint32_t trap, stop, entry; /* in the code. Direct branches reach the trap through its start */
    bool is_log_used[RS_LOGS];
    uint32_t logs_used;

    /* Units and runs are numbered from 1. */
    RsUnit *units;
    RsRun *runs;
    RsPlace *places;
    size_t unit_count, run_count, place_count;
    size_t unit_capacity, run_capacity, place_capacity;
    RsTable units_by_start, first_waiting, twins;
} RsCache;

static inline uint32_t rs_cache_offset(const RsCache *cache)
{
    return cache->code.next - cache->shared->code;
}

/* Where the process sees what the tracer has at `pointer`. */
static inline uint64_t rs_cache_address(const RsCache *cache, const void *pointer)
{
    return cache->address + ((const uint8_t *)pointer - (const uint8_t *)cache->shared);
}

static inline uint64_t rs_code_address(const RsCache *cache, uint32_t offset)
{
    return rs_cache_address(cache, cache->shared->code + offset);
}

/* Returns the id of the shared memory, which goes when its last user does; or -1. */
int rs_cache_init(RsCache *cache);
void rs_cache_deinit(RsCache *cache);

/* No later branch finds the present units. Bursts that are in them leave at their next indirect branch. */
void rs_cache_forget_units(RsCache *cache);

bool rs_cache_is_full(const RsCache *cache);

/* NULL if all are in use, or if the cache is full and waits for the other bursts to end. */
RsLog *rs_cache_take_log(RsCache *cache);
void rs_cache_return_log(RsCache *cache, RsLog *log);

uint32_t rs_cache_add_run(RsCache *cache, RsRun run);

/* For the code that is emitted next. */
void rs_cache_mark(RsCache *cache, uint64_t address, uint32_t saved);

/* NULL if the address is not in the cache. */
const RsPlace *rs_cache_place(const RsCache *cache, uint64_t code_address);

#endif
