#include "cache.h"

#include <sys/shm.h>

enum { MOST_UNIT_BYTES = 1 << 16 };

/* System V's, since a process attaches that with one call, and needs no descriptor for it. */
int rs_cache_init(RsCache *cache)
{
    int id = shmget(IPC_PRIVATE, sizeof(RsShared), IPC_CREAT | SHM_NORESERVE | 0700);
    if (id < 0)
        return -1;
    RsShared *shared = shmat(id, NULL, 0);
    shmctl(id, IPC_RMID, NULL);
    if (shared == (void *)-1)
        return -1;
    *cache = (RsCache){.shared = shared, .code = {shared->code}};
    return id;
}

void rs_cache_deinit(RsCache *cache)
{
    if (cache->shared)
        shmdt(cache->shared);
    rs_free(cache->units);
    rs_free(cache->runs);
    rs_free(cache->places);
    rs_free(cache->units_by_start.slots);
    rs_free(cache->first_waiting.slots);
    rs_free(cache->twins.slots);
    *cache = (RsCache){0};
}

void rs_cache_forget_units(RsCache *cache)
{
    for (size_t i = 1; i <= cache->unit_count; i++)
        __atomic_store_n(&cache->shared->lookups[cache->units[i].start % RS_LOOKUPS], 0, __ATOMIC_RELAXED);
    cache->unit_count = 0;
    rs_table_clear(&cache->units_by_start);
    rs_table_clear(&cache->first_waiting);
}

bool rs_cache_is_full(const RsCache *cache)
{
    return rs_cache_offset(cache) + MOST_UNIT_BYTES > RS_CODE_BYTES ||
           cache->run_count + MOST_UNIT_BYTES > RS_MAX_RUNS;
}

RsLog *rs_cache_take_log(RsCache *cache)
{
    if (rs_cache_is_full(cache) && !cache->logs_used) {
        rs_cache_forget_units(cache);
        rs_table_clear(&cache->twins);
        cache->run_count = cache->place_count = 0;
        cache->code.next = cache->shared->code;
    }
    if (cache->logs_used == RS_LOGS || rs_cache_is_full(cache))
        return NULL;
    uint32_t number = 0;
    while (cache->is_log_used[number])
        number++;
    cache->is_log_used[number] = true;
    cache->logs_used++;
    return &cache->shared->logs[number];
}

void rs_cache_return_log(RsCache *cache, RsLog *log)
{
    cache->is_log_used[log - cache->shared->logs] = false;
    cache->logs_used--;
}

uint32_t rs_cache_add_run(RsCache *cache, RsRun run)
{
    cache->runs = rs_grow(cache->runs, &cache->run_capacity, cache->run_count + 2, sizeof run);
    cache->runs[++cache->run_count] = run;
    return cache->run_count;
}

void rs_cache_mark(RsCache *cache, uint64_t address, uint32_t saved)
{
    if (cache->place_count && cache->places[cache->place_count - 1].offset == rs_cache_offset(cache))
        cache->place_count--;
    cache->places = rs_grow(cache->places, &cache->place_capacity, cache->place_count + 1, sizeof(RsPlace));
    cache->places[cache->place_count++] = (RsPlace){address, rs_cache_offset(cache), saved};
}

const RsPlace *rs_cache_place(const RsCache *cache, uint64_t code_address)
{
    uint64_t offset = code_address - rs_code_address(cache, 0);
    if (offset >= rs_cache_offset(cache))
        return NULL;
    size_t low = 0, high = cache->place_count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        if (cache->places[middle].offset <= offset)
            low = middle;
        else
            high = middle;
    }
    return &cache->places[low];
}
