#include "counts.h"

#include "cache.h"
#include "hot_code.h"
#include "turns.h"

#include <immintrin.h>

/* Most counters are zero, and are passed over this many at a time. */
enum { COUNTERS_AT_ONCE = 8, GROUPS_AT_ONCE = 32 };

/* A bit for each of these counters that is not zero. */
static uint32_t nonzero(const uint32_t *counters)
{
    __m256i zeros = _mm256_cmpeq_epi32(_mm256_load_si256((const __m256i *)counters), _mm256_setzero_si256());
    return (uint8_t)~_mm256_movemask_ps(_mm256_castsi256_ps(zeros));
}

static void add(RsThread *thread, uint32_t exit, uint32_t count)
{
    thread->exit_counts[exit] += count;
    thread->touched_exits[exit / RS_EXIT_GROUP] = 1;
}

static void resolve_chords(RsThread *thread)
{
    for (uint32_t first = 0; first <= rs_cache.chord_count; first += COUNTERS_AT_ONCE) {
        for (uint32_t bits = nonzero(&thread->chord_counts[first]); bits; bits &= bits - 1) {
            uint32_t number = first + __builtin_ctz(bits), count = thread->chord_counts[number];
            const RsChord *chord = &rs_cache.chords[number];
            thread->chord_counts[number] = 0;
            thread->balances[chord->from] += count;
            thread->balances[chord->to] -= count;
            if (chord->exit)
                add(thread, chord->exit, count);
        }
    }
}

/* A node is younger than its parent, so its balance is whole by the time that it is reached. */
static void resolve_trees(RsThread *thread)
{
    for (int32_t first = rs_cache.node_count & -COUNTERS_AT_ONCE; first >= 0; first -= COUNTERS_AT_ONCE) {
        if (!nonzero(&thread->balances[first]))
            continue;
        for (int32_t number = first + COUNTERS_AT_ONCE - 1; number >= first; number--) {
            uint32_t count = thread->balances[number];
            if (!count)
                continue;
            RsTreeEdge edge = rs_cache.tree_edges[number];
            if (!edge.parent)
                rs_stop("was counted wrongly at %#lx, which is a fault of the recorder",
                        rs_cache.nodes[number].block->start);
            thread->balances[number] = 0;
            thread->balances[edge.parent] += count;
            add(thread, edge.exit, count);
        }
    }
}

void rs_counts_resolve(RsThread *thread)
{
    if (!thread->uncollected)
        return;
    resolve_chords(thread);
    resolve_trees(thread);
    thread->uncollected = 0;
}

static void take_group(RsThread *thread, uint32_t group, RsTally *tally)
{
    thread->touched_exits[group] = 0;
    tally->counts = rs_grow(tally->counts, &tally->capacity, tally->size + RS_EXIT_GROUP, sizeof(RsCount));
    for (uint32_t exit = group * RS_EXIT_GROUP; exit < (group + 1) * RS_EXIT_GROUP; exit++) {
        tally->counts[tally->size] = (RsCount){exit, thread->exit_counts[exit]};
        tally->size += thread->exit_counts[exit] != 0;
        thread->exit_counts[exit] = 0;
    }
}

void rs_stream_collect(RsStream *stream)
{
    static RsTally fresh;
    RsThread *thread = (RsThread *)((uint8_t *)stream - offsetof(RsThread, stream));
    rs_counts_resolve(thread);
    fresh.size = 0;
    for (uint32_t first = 0; first <= rs_exit_count / RS_EXIT_GROUP; first += GROUPS_AT_ONCE) {
        if (!nonzero((const uint32_t *)&thread->touched_exits[first]))
            continue;
        for (uint32_t group = first; group < first + GROUPS_AT_ONCE; group++) {
            if (thread->touched_exits[group])
                take_group(thread, group, &fresh);
        }
    }
    rs_hot_code_note(&fresh);
    rs_tally_merge(&stream->tally, &fresh);
    rs_turn_finish(stream);
}

void rs_count_diversion(RsThread *thread, uint64_t address)
{
    if (thread->expected_address)
        rs_count_exit(thread, rs_exit_intern(NULL, 0, RS_DEPART, thread->expected_address), 1);
    if (address)
        rs_count_exit(thread, rs_exit_intern(NULL, 0, RS_ARRIVE, address), 1);
    thread->expected_address = address;
}
