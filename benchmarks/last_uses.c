/* Runs a ChampSim trace from standard input through LRU caches of 16 ways.
 *
 *     last_uses EDGES INTERVALS BYTES...
 *
 * EDGES is a file with the record at which each interval ends. The output has, for each cache and interval,
 * its hits by the interval that last used their line, and then its misses, all as 64-bit numbers.
 * A cache that starts empty at some interval also misses just those hits whose last use was before it. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WAYS = 16, LINE_BYTES = 64, WORDS = 8, BATCH = 4096, MOST_CACHES = 8 };

typedef struct {
    uint64_t line, used;
} Way;

typedef struct {
    Way *ways;
    uint64_t sets, *counts;
} Cache;

static uint64_t intervals;

static void touch(Cache *cache, uint64_t line, uint64_t interval)
{
    Way *set = cache->ways + line % cache->sets * WAYS;
    int depth = 0;
    while (depth < WAYS - 1 && set[depth].line != line)
        depth++;
    cache->counts[interval * (intervals + 1) + (set[depth].line == line ? set[depth].used : intervals)]++;
    if (depth)
        memmove(set + 1, set, depth * sizeof *set);
    set[0] = (Way){line, interval};
}

int main(int count, char **arguments)
{
    FILE *edges = count > 3 && count <= 3 + MOST_CACHES ? fopen(arguments[1], "r") : NULL;
    if (!edges)
        return 2;
    intervals = strtoull(arguments[2], NULL, 10);
    Cache caches[MOST_CACHES];
    int cache_count = count - 3;
    for (int i = 0; i < cache_count; i++) {
        uint64_t sets = strtoull(arguments[3 + i], NULL, 10) / LINE_BYTES / WAYS;
        caches[i] = (Cache){calloc(sets * WAYS, sizeof(Way)), sets,
                            calloc(intervals * (intervals + 1), sizeof(uint64_t))};
    }

    static uint64_t records[BATCH][WORDS];
    unsigned long long done = 0, end;
    for (uint64_t interval = 0; interval < intervals && fscanf(edges, "%llu", &end) == 1; interval++)
        while (done < end) {
            size_t got = fread(records, sizeof *records, end - done < BATCH ? end - done : BATCH, stdin);
            if (!got)
                return 1;
            done += got;
            for (size_t record = 0; record < got; record++)
                for (int word = 0; word < WORDS; word++) /* The second holds flags and registers. */
                    for (int i = 0; word != 1 && records[record][word] && i < cache_count; i++)
                        touch(&caches[i], records[record][word] / LINE_BYTES, interval);
        }
    for (int i = 0; i < cache_count; i++)
        fwrite(caches[i].counts, sizeof(uint64_t), intervals * (intervals + 1), stdout);
    return 0;
}
