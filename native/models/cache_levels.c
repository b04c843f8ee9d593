/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Takes what passed a filter through the caches. */
#include "caches.h"

static __attribute__((noinline)) UInt depth_of_pair(const RsCache *cache, Addr line)
{
    UInt first = rs_promote(cache, line), second = rs_promote(cache, line + 1);
    return VG_MAX(first, second);
}

/* Records each touch's depth, and keeps those at `deep` or more. Returns how many it kept. */
RS_INLINE SizeT run_stack(RsStack stack, const RsTouch *touches, SizeT count, RsDepths *depths, UInt deep,
                          RsTouch *kept)
{
    const RsCache *whole = &rs_caches.stacks[stack];
    const Addr set_mask = whole->sets - 1, line_bits = rs_caches.line_bits;
    Int *tags = whole->tags;
    ULong *counts = depths->at[stack];
    RsTouch *end = kept;
    for (const RsTouch *stop = touches + count; touches < stop; touches++) {
        RsTouch touch = *touches;
        Addr line = touch >> line_bits;
        UInt depth = UNLIKELY(touch & 1)
                         ? depth_of_pair(whole, line)
                         : rs_promote_in(tags + (line & set_mask) * RS_STACK_WAYS, RS_STACK_WAYS, line);
        counts[depth]++;
        if (UNLIKELY(depth >= deep))
            *end++ = touch;
    }
    return end - kept;
}

/* Keeps the misses, and returns how many there were. */
static SizeT run_cache(const RsCache *cache, const RsTouch *touches, SizeT count, RsTouch *kept)
{
    RsTouch *end = kept;
    for (SizeT i = 0; i < count; i++) {
        Addr line = touches[i] >> rs_caches.line_bits;
        UInt depth = UNLIKELY(touches[i] & 1) ? depth_of_pair(cache, line) : rs_promote(cache, line);
        *end = touches[i];
        end += depth >= cache->ways;
    }
    return end - kept;
}

/* A level at a time, so that the sets of the large ones can be prefetched. */
void RS_BUILD_OF(rs_caches_run)(RsStack side, const RsTouch *touches, SizeT count, RsDepths *depths,
                                RsMisses *misses)
{
    static RsTouch fed[RS_MAX_TOUCHES], missed[RS_MAX_TOUCHES];
    SizeT fed_count = run_stack(side, touches, count, depths, RS_FEEDING_WAYS, fed), miss_count = fed_count;
    for (SizeT i = 0; i < fed_count; i++) {
        Addr line = fed[i] >> rs_caches.line_bits;
        __builtin_prefetch(rs_set_of(&rs_caches.stacks[RS_MIDDLE_STACK], line), 1);
        __builtin_prefetch(rs_set_of(&rs_caches.stacks[RS_LARGE_STACK], line), 1);
        __builtin_prefetch(rs_set_of(&rs_caches.ll, line), 1);
    }
    const RsTouch *next = fed;
    if (rs_caches.l1[side].tags) {
        miss_count = run_cache(&rs_caches.l1[side], touches, count, missed);
        next = missed;
    }
    *(side == RS_CODE_STACK ? &misses->l1i : &misses->l1d) += miss_count;
    if (rs_caches.l2.sets) {
        misses->l2 += miss_count = run_cache(&rs_caches.l2, next, miss_count, missed);
        next = missed;
    }
    misses->ll += run_cache(&rs_caches.ll, next, miss_count, missed);

    /* What was at the front of the middle stack is at the front of the large one. */
    fed_count = run_stack(RS_MIDDLE_STACK, fed, fed_count, depths, 1, fed);
    run_stack(RS_LARGE_STACK, fed, fed_count, depths, RS_STACK_WAYS + 1, fed);
}
