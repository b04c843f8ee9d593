/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One least-recently-used cache. How deep an access is found in its set tells whether it would miss with any
 * number of ways (Mattson and others, IBM Systems Journal 1970). */
#ifndef RS_LRU_H
#define RS_LRU_H

#include "recorder.h"

/* Ways are searched a group at a time. A cache may have more than it needs, which changes no depth. */
enum { RS_GROUP_WAYS = 8 };

typedef struct {
    Int *tags;                  /* by set, the most recent first; aligned to a group */
    UInt sets, ways, held_ways; /* held in whole groups */
} RsCache;

RS_INLINE Int *rs_set_of(const RsCache *cache, Addr line)
{
    UInt sets = cache->sets;
    Addr set = LIKELY(!(sets & (sets - 1))) ? line & (sets - 1) : line % sets;
    return cache->tags + set * cache->held_ways;
}

/* Both versions of rs_shift_group move a group's tags back by one, as far as the way that holds `tag`, and
 * put `*carry` in front. They return that way. If there is none, `*carry` becomes the tag that fell out. */
#ifdef __AVX2__

typedef Int RsGroup __attribute__((vector_size(32)));
typedef Float RsGroupSigns __attribute__((vector_size(32)));

RS_INLINE UInt rs_shift_group(Int *tags, Int tag, Int *carry)
{
    static const RsGroup sources[] = {
        {0, 1, 2, 3, 4, 5, 6, 7}, {0, 0, 2, 3, 4, 5, 6, 7}, {0, 0, 1, 3, 4, 5, 6, 7},
        {0, 0, 1, 2, 4, 5, 6, 7}, {0, 0, 1, 2, 3, 5, 6, 7}, {0, 0, 1, 2, 3, 4, 6, 7},
        {0, 0, 1, 2, 3, 4, 5, 7}, {0, 0, 1, 2, 3, 4, 5, 6}, {0, 0, 1, 2, 3, 4, 5, 6},
    };
    RsGroup group = *(RsGroup *)tags, front = (RsGroup){0} + *carry;
    UInt way = __builtin_ctz(__builtin_ia32_movmskps256((RsGroupSigns)(group == tag)) | 1 << RS_GROUP_WAYS);
    *carry = group[7];
    group = __builtin_ia32_permvarsi256(group, sources[way]);
    *(RsGroup *)tags = __builtin_ia32_pblendd256(group, front, 1);
    return way;
}

#else

RS_INLINE UInt rs_shift_group(Int *tags, Int tag, Int *carry)
{
    UInt way = 0;
    do {
        Int displaced = tags[way];
        tags[way] = *carry;
        *carry = displaced;
    } while (*carry != tag && ++way < RS_GROUP_WAYS);
    return way;
}

#endif

/* Moves the line to the front of its set. Returns how deep it was, or `held_ways` if it was absent. */
RS_INLINE UInt rs_promote_in(Int *set, UInt held_ways, Addr line)
{
    Int tag = line ^ (line >> 32), carry = tag;
    UInt depth = rs_shift_group(set, tag, &carry);
    for (UInt end = RS_GROUP_WAYS; UNLIKELY(depth == end) && end < held_ways; end += RS_GROUP_WAYS)
        depth += rs_shift_group(set + end, tag, &carry);
    return depth;
}

RS_INLINE UInt rs_promote(const RsCache *cache, Addr line)
{
    return rs_promote_in(rs_set_of(cache, line), cache->held_ways, line);
}

#endif
