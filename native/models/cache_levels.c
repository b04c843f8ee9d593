/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-or-later */
/* Takes what passed a filter through the caches. */
#include "caches.h"

static __attribute__((noinline)) uint32_t depth_of_pair(const RsCache *cache, uint64_t line)
{
    uint32_t first = rs_promote(cache, line), second = rs_promote(cache, line + 1);
    return RS_MAX(first, second);
}

/* Records each touch's depth, and keeps those at `deep` or more. Returns how many it kept. */
RS_INLINE size_t run_stack(RsStack stack, const RsTouch *touches, size_t count, RsDepths *depths,
                           uint32_t deep, RsTouch *kept)
{
    const RsCache *whole = &rs_caches.stacks[stack];
    const uint64_t set_mask = whole->sets - 1, line_bits = rs_caches.line_bits;
    int32_t *tags = whole->tags;
    uint64_t *counts = depths->at[stack];
    RsTouch *end = kept;
    for (const RsTouch *stop = touches + count; touches < stop; touches++) {
        RsTouch touch = *touches;
        uint64_t line = touch >> line_bits;
        uint32_t depth = RS_UNLIKELY(touch & 1)
                             ? depth_of_pair(whole, line)
                             : rs_promote_in(tags + (line & set_mask) * RS_STACK_WAYS, RS_STACK_WAYS, line);
        counts[depth]++;
        if (RS_UNLIKELY(depth >= deep))
            *end++ = touch;
    }
    return end - kept;
}

/* Keeps the misses, and returns how many there were. */
static size_t run_cache(const RsCache *cache, const RsTouch *touches, size_t count, RsTouch *kept)
{
    RsTouch *end = kept;
    for (size_t i = 0; i < count; i++) {
        uint64_t line = touches[i] >> rs_caches.line_bits;
        uint32_t depth = RS_UNLIKELY(touches[i] & 1) ? depth_of_pair(cache, line) : rs_promote(cache, line);
        *end = touches[i];
        end += depth >= cache->ways;
    }
    return end - kept;
}

/* A level at a time, so that the sets of the large ones can be prefetched. */
RsTouches RS_BUILD_OF(rs_caches_run)(RsStack side, const RsTouch *touches, size_t count, RsDepths *depths,
                                     RsMisses *misses)
{
    static RsTouch fed[RS_MAX_TOUCHES], missed[RS_MAX_TOUCHES];
    size_t fed_count = run_stack(side, touches, count, depths, RS_FEEDING_WAYS, fed);
    for (size_t i = 0; i < fed_count; i++) {
        uint64_t line = fed[i] >> rs_caches.line_bits;
        __builtin_prefetch(rs_set_of(&rs_caches.stacks[RS_MIDDLE_STACK], line), 1);
        __builtin_prefetch(rs_set_of(&rs_caches.stacks[RS_LARGE_STACK], line), 1);
        __builtin_prefetch(rs_set_of(&rs_caches.ll, line), 1);
    }
    const RsTouch *next = fed;
    size_t miss_count = fed_count;
    if (rs_caches.l1[side].tags) {
        miss_count = run_cache(&rs_caches.l1[side], touches, count, missed);
        next = missed;
    }
    if (side == RS_CODE_STACK)
        misses->l1i += miss_count;
    else
        misses->l1d += miss_count;
    if (rs_caches.l2.sets) {
        miss_count = run_cache(&rs_caches.l2, next, miss_count, missed);
        misses->l2 += miss_count;
        next = missed;
    }
    miss_count = run_cache(&rs_caches.ll, next, miss_count, missed);
    misses->ll += miss_count;

    /* What was at the front of the middle stack is at the front of the large one. */
    fed_count = run_stack(RS_MIDDLE_STACK, fed, fed_count, depths, 1, fed);
    run_stack(RS_LARGE_STACK, fed, fed_count, depths, RS_STACK_WAYS + 1, fed);
    return (RsTouches){missed, miss_count};
}
