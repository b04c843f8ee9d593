#include "file.h"

#include "output.h"

#include <sys/syscall.h>
#include <unistd.h>

enum { EXCLUSIVE_LOCK = 2 };

static int file;
static RsBuffer own_memory, new_runs, bursts, counts;
static uint32_t runs_written, bursts_queued;

/* Of the burst that is being tallied. */
static uint32_t seen[1 + UINT16_MAX];
static size_t seen_count;

bool rs_file_open(const char *path)
{
    file = syscall(SYS_openat, AT_FDCWD, path, O_WRONLY | O_APPEND | O_CLOEXEC);
    syscall(SYS_flock, file, EXCLUSIVE_LOCK);
    return file >= 0;
}

/* A full disk stops the sampler's own writes too, and it reports that. */
void rs_file_append(const void *bytes, size_t size)
{
    static bool has_failed;
    has_failed = has_failed || (size && write(file, bytes, size) != (ssize_t)size);
}

void rs_file_note_own_memory(int pid, uint64_t start, uint64_t size_bytes)
{
    rs_put_number(&own_memory, pid);
    rs_put_number(&own_memory, start);
    rs_put_number(&own_memory, size_bytes);
}

typedef struct {
    const RsCache *cache;
    uint32_t original;
    uint64_t target;
} Twin;

static bool is_twin(uint32_t number, const void *key)
{
    const Twin *twin = key;
    const RsRun *run = &twin->cache->runs[number];
    return run->original == twin->original && run->target == twin->target;
}

static uint32_t twin_of(RsCache *cache, uint32_t original, uint64_t target)
{
    Twin wanted = {cache, original, target};
    uint32_t number = cache->runs[original].latest_twin;
    if (number && is_twin(number, &wanted))
        return number;
    uint64_t key = rs_hash(original, target << 16);
    if (!(number = rs_table_find(&cache->twins, key, is_twin, &wanted))) {
        RsRun twin = cache->runs[original];
        twin.original = original;
        twin.target = target;
        number = rs_cache_add_run(cache, twin);
        rs_table_add(&cache->twins, key, number);
    }
    return cache->runs[original].latest_twin = number;
}

/* The program can write to its log, so a wrong number ends it. The last entry only gives a target. */
static void count_log(RsCache *cache, const RsLog *log, uint32_t entries)
{
    for (uint32_t at = 1; at + 1 < entries; at++) {
        uint32_t run = log->runs[at], next = log->runs[at + 1];
        if (run - 1 >= cache->run_count || next - 1 >= cache->run_count)
            break;
        if (cache->runs[run].ending == RS_RUN_BRANCHES_INDIRECTLY)
            run = twin_of(cache, run, cache->runs[next].first);
        if (!cache->runs[run].count++)
            seen[seen_count++] = run;
    }
}

static void define(RsRun *run, uint64_t pid)
{
    run->file_number = ++runs_written;
    rs_put_number(&new_runs, pid);
    rs_put_number(&new_runs, run->time_ns);
    rs_put_number(&new_runs, run->first);
    rs_put_number(&new_runs, run->last - run->first);
    rs_put_number(&new_runs, run->ending == RS_RUN_FALLS ? 0 : run->target);
}

void rs_file_add_burst(RsCache *cache, const RsLog *log, RsBurstFacts facts)
{
    seen_count = 0;
    count_log(cache, log, facts.entries);
    if (!seen_count)
        return;
    for (size_t i = 0; i < seen_count; i++) {
        RsRun *run = &cache->runs[seen[i]];
        if (!run->file_number)
            define(run, facts.pid);
        rs_put_number(&counts, run->file_number - 1);
        rs_put_number(&counts, run->count);
        run->count = 0;
    }
    for (size_t i = 0; i < sizeof facts / sizeof(uint64_t); i++)
        rs_put_number(&bursts, ((const uint64_t *)&facts)[i]);
    rs_put_number(&bursts, seen_count);
    bursts_queued++;
}

void rs_file_flush(void)
{
    static RsBuffer payload;
    if (own_memory.size)
        rs_output_chunk("OWNM", &own_memory);
    if (new_runs.size)
        rs_output_chunk("RUNS", &new_runs);
    if (bursts_queued) {
        rs_put_number(&payload, bursts_queued);
        rs_put_raw(&payload, bursts.bytes, bursts.size);
        rs_put_raw(&payload, counts.bytes, counts.size);
        rs_output_chunk("BRST", &payload);
        bursts_queued = bursts.size = counts.size = 0;
    }
    rs_output_flush();
}
