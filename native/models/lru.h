/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-or-later */
/* One least-recently-used cache. How deep an access is found in its set tells whether it would miss with any
 * number of ways (Mattson and others, IBM Systems Journal 1970). */
#ifndef RS_LRU_H
#define RS_LRU_H

#include "engine.h"

/* Ways are searched a group at a time. A cache may have more than it needs, which changes no depth. */
enum { RS_GROUP_WAYS = 8 };

typedef struct {
    int32_t *tags;                  /* by set, the most recent first; aligned to a group */
    uint32_t sets, ways, held_ways; /* held in whole groups */
} RsCache;

RS_INLINE int32_t *rs_set_of(const RsCache *cache, uint64_t line)
{
    uint32_t sets = cache->sets;
    uint64_t set = RS_LIKELY(!(sets & (sets - 1))) ? line & (sets - 1) : line % sets;
    return cache->tags + set * cache->held_ways;
}

/* Both versions of rs_shift_group move a group's tags back by one, as far as the way that holds `tag`, and
 * put `*carry` in front. They return that way. If there is none, `*carry` becomes the tag that fell out. */
#ifdef __AVX2__

typedef int32_t RsGroup __attribute__((vector_size(32)));
typedef float RsGroupSigns __attribute__((vector_size(32)));

RS_INLINE uint32_t rs_shift_group(int32_t *tags, int32_t tag, int32_t *carry)
{
    static const RsGroup sources[] = {
        {0, 1, 2, 3, 4, 5, 6, 7}, {0, 0, 2, 3, 4, 5, 6, 7}, {0, 0, 1, 3, 4, 5, 6, 7},
        {0, 0, 1, 2, 4, 5, 6, 7}, {0, 0, 1, 2, 3, 5, 6, 7}, {0, 0, 1, 2, 3, 4, 6, 7},
        {0, 0, 1, 2, 3, 4, 5, 7}, {0, 0, 1, 2, 3, 4, 5, 6}, {0, 0, 1, 2, 3, 4, 5, 6},
    };
    RsGroup group = *(RsGroup *)tags, front = (RsGroup){0} + *carry;
    uint32_t way =
        __builtin_ctz(__builtin_ia32_movmskps256((RsGroupSigns)(group == tag)) | 1 << RS_GROUP_WAYS);
    *carry = group[7];
    group = __builtin_ia32_permvarsi256(group, sources[way]);
    *(RsGroup *)tags = __builtin_ia32_pblendd256(group, front, 1);
    return way;
}

#else

RS_INLINE uint32_t rs_shift_group(int32_t *tags, int32_t tag, int32_t *carry)
{
    uint32_t way = 0;
    do {
        int32_t displaced = tags[way];
        tags[way] = *carry;
        *carry = displaced;
    } while (*carry != tag && ++way < RS_GROUP_WAYS);
    return way;
}

#endif

/* Moves the line to the front of its set. Returns how deep it was, or `held_ways` if it was absent. */
RS_INLINE uint32_t rs_promote_in(int32_t *set, uint32_t held_ways, uint64_t line)
{
    /* A tag has 32 bits, so two lines that are over 2^32 lines apart may be taken for one. */
    int32_t tag = line ^ (line >> 32), carry = tag;
    uint32_t depth = rs_shift_group(set, tag, &carry);
    for (uint32_t end = RS_GROUP_WAYS; RS_UNLIKELY(depth == end) && end < held_ways; end += RS_GROUP_WAYS)
        depth += rs_shift_group(set + end, tag, &carry);
    return depth;
}

RS_INLINE uint32_t rs_promote(const RsCache *cache, uint64_t line)
{
    return rs_promote_in(rs_set_of(cache, line), cache->held_ways, line);
}

#endif
