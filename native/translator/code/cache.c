#include "cache.h"

#include "counts.h"
#include "switch.h"
#include "system/mappings.h"
#include "table.h"
#include "world.h"

#include <sys/mman.h>

/* Data has pages of its own, since a store near code that runs makes the processor start afresh. */
#define COLD_START (RS_CACHE_START + (224UL << 20))
#define DATA_START (COLD_START + (128UL << 20))

enum { MAX_MARKS = 1 << 25, MAX_LINKS = 1 << 23 };

/* More than a node and an edge can take, with a larger table of targets. */
enum { SPARE_ENTRIES = 1 << 10, SPARE_BYTES = 16 << 20 };

typedef struct {
    uint64_t address;
    uint32_t nodes[2]; /* by whether they are exact */
} Entry;

RsCodeCache rs_cache;

static RsTable by_address;
static Entry *entries;

static void reset(void)
{
    rs_cache.hot.next = (uint8_t *)RS_CACHE_START;
    rs_cache.cold.next = (uint8_t *)COLD_START;
    rs_cache.data = (uint8_t *)DATA_START;
    rs_cache.node_count = rs_cache.mark_count = rs_cache.link_count = rs_cache.chord_count = 0;
    rs_cache.generation++;
    rs_table_clear(&by_address);

    const uint8_t **leave = rs_cache_data(sizeof *leave);
    *leave = rs_leave;
    rs_emit_jump_through(&rs_cache.cold, rs_at_fixed(leave));
}

bool rs_cache_map(void)
{
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE;
    int protection = PROT_READ | PROT_WRITE | PROT_EXEC;
    return RS_KERNEL(mmap, RS_CACHE_START, RS_CACHE_END - RS_CACHE_START, protection, flags, -1) ==
           RS_CACHE_START;
}

void rs_cache_init(void)
{
    if (!rs_cache_map())
        rs_stop("cannot be started, since the recorder was refused memory that is writable and executable");
    RS_KERNEL(madvise, RS_CACHE_START, RS_CACHE_END - RS_CACHE_START, MADV_HUGEPAGE);
    RS_KERNEL(madvise, RS_CACHE_START, RS_CACHE_END - RS_CACHE_START, MADV_DONTDUMP);
    rs_mappings_set_aside(RS_CACHE_START, RS_CACHE_END, PROT_NONE);
    rs_cache.nodes = rs_reserve(RS_MAX_NODES * sizeof(RsNode));
    rs_cache.tree_edges = rs_reserve(RS_MAX_NODES * sizeof(RsTreeEdge));
    rs_cache.marks = rs_reserve(MAX_MARKS * sizeof(RsMark));
    rs_cache.links = rs_reserve(MAX_LINKS * sizeof(RsLink));
    rs_cache.chords = rs_reserve(RS_MAX_CHORDS * sizeof(RsChord));
    reset();
}

static bool is_near(const uint8_t *next, uint64_t end)
{
    return (uint64_t)next + SPARE_BYTES > end;
}

bool rs_cache_is_full(void)
{
    return is_near(rs_cache.hot.next, COLD_START) || is_near(rs_cache.cold.next, DATA_START) ||
           is_near(rs_cache.data, RS_CACHE_END) || rs_cache.node_count + SPARE_ENTRIES > RS_MAX_NODES ||
           rs_cache.mark_count + SPARE_ENTRIES > MAX_MARKS ||
           rs_cache.link_count + SPARE_ENTRIES > MAX_LINKS ||
           rs_cache.chord_count + SPARE_ENTRIES > RS_MAX_CHORDS;
}

void rs_cache_flush(void)
{
    rs_world_stop();
    for (RsThread *thread = rs_threads; thread; thread = thread->next)
        rs_counts_resolve(thread);
    rs_mappings_forget_translations();
    reset();
}

void *rs_cache_data(size_t size_bytes)
{
    void *data = rs_cache.data;
    rs_cache.data += RS_ROUND_UP(size_bytes, sizeof(uint64_t));
    return data;
}

static bool has_address(uint32_t entry, const void *address)
{
    return entries[entry].address == *(const uint64_t *)address;
}

uint32_t *rs_node_at(uint64_t address, bool is_exact)
{
    static size_t capacity;
    uint32_t entry = rs_table_find(&by_address, address, has_address, &address);
    if (!entry) {
        entry = by_address.count + 1;
        rs_table_add(&by_address, address, entry);
        entries = rs_grow(entries, &capacity, entry + 1, sizeof *entries);
        entries[entry] = (Entry){.address = address};
    }
    return &entries[entry].nodes[is_exact];
}

uint32_t rs_node_holding(uint64_t code_address)
{
    uint32_t low = 1, high = rs_cache.node_count;
    while (low < high) {
        uint32_t middle = (low + high + 1) / 2;
        if ((uint64_t)rs_cache.nodes[middle].code <= code_address)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

void rs_emit_trap(RsCode *code, RsTrap kind, uint32_t number)
{
    rs_emit_store_constant_32(code, RS_IN_THREAD(trap), number * RS_TRAP_KINDS + kind);
    rs_emit_jump(code, RS_ALWAYS, (const uint8_t *)COLD_START);
}

uint8_t *rs_new_trap(RsTrap kind, uint32_t number)
{
    uint8_t *start = rs_cache.cold.next;
    rs_emit_trap(&rs_cache.cold, kind, number);
    return start;
}
