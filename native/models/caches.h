/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-or-later */
/* The modelled caches: those of the machine, and the stacks that give the misses of many sizes at once.
 * All are least-recently-used, and allocate on writes. All threads share them. */
#ifndef RS_CACHES_H
#define RS_CACHES_H

#include "log.h"
#include "lru.h"

/* An access that is found at depth d in its set would miss with d ways or fewer. */
enum { RS_STACK_WAYS = 32, RS_FEEDING_WAYS = 8 };

/* A way of the first two is 4 KiB. The others, of 64 KiB and 1 MiB, get what misses 32 KiB of those. */
typedef enum { RS_CODE_STACK, RS_DATA_STACK, RS_MIDDLE_STACK, RS_LARGE_STACK, RS_STACKS } RsStack;

typedef struct {
    uint64_t at[RS_STACKS][RS_STACK_WAYS + 1];
} RsDepths;

typedef struct {
    uint64_t l1i, l1d, l2, ll;
} RsMisses;

typedef struct {
    uint32_t line_bits;
    RsCache stacks[RS_STACKS], l2, ll;
    RsCache l1[2]; /* without tags where its misses are those that the stack feeds on */
} RsCaches;

extern RsCaches rs_caches;

/* A line's address. Its low bit is set if the access runs on into the next, which still makes one miss. */
typedef uint64_t RsTouch;

typedef struct {
    const RsTouch *lines;
    size_t count;
} RsTouches;

/* Of one batch. No instruction is longer than a line, so n of them lie in at most n + 1 lines. */
enum { RS_MAX_TOUCHES = RS_MAX_BATCH_BLOCKS * (RS_MAX_BLOCK_INSTRUCTIONS + 2) };

/* Most accesses are to the most recent line of their set, and change nothing in any cache.
 * A filter keeps the others. It has the sets of the cache with the fewest. */
enum { RS_SMALLEST_LINE_BITS = 5, RS_FIRST_WAY_BYTES = 4096 };
extern uint64_t rs_recent_lines[2][RS_FIRST_WAY_BYTES >> RS_SMALLEST_LINE_BITS];

RS_INLINE uint64_t rs_filter_set_mask(RsStack side)
{
    return (RS_MIN(rs_caches.l1[side].sets, rs_caches.stacks[side].sets) << rs_caches.line_bits) - 1;
}

RS_INLINE uint64_t *rs_recent_line(RsStack side, uint64_t set_mask, uint64_t line)
{
    return &rs_recent_lines[side][(line & set_mask) >> RS_SMALLEST_LINE_BITS];
}

/* Returns the new end of the touches. It has no branch, since none could be predicted. */
RS_INLINE RsTouch *rs_filter_line(uint64_t *recent, RsTouch *end, uint64_t line)
{
    *end = line;
    end += *recent != line;
    *recent = line;
    return end;
}

RS_INLINE RsTouch *rs_filter_pair(RsStack side, uint64_t set_mask, RsTouch *end, uint64_t line)
{
    uint64_t second = line + rs_machine.line_bytes;
    *rs_recent_line(side, set_mask, line) = line;
    *rs_recent_line(side, set_mask, second) = second;
    *end = line | 1;
    return end + 1;
}

void rs_caches_init(void);

/* Returns those that missed the last level, which last until the next call. */
RsTouches RS_BUILD_OF(rs_caches_run)(RsStack side, const RsTouch *touches, size_t count, RsDepths *depths,
                                     RsMisses *misses);

#endif
