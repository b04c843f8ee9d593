/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-or-later */
/* Misses within one reorder buffer are waited for together, so only the one that leads them costs its full
 * time. The log shows no dependences, so a chain of pointers passes for such a group. */
#include "overlap.h"

/* About 200 instructions, as a reorder buffer holds. */
enum { WINDOW_ACCESSES = 64 };
enum { PAGE_BITS = 12, PAGES = 1024, NEAR_LINES = 2 };

static uint64_t position, window_end;  /* in accesses */
static uint64_t latest_of_page[PAGES]; /* the line that missed last, by its page */

void rs_overlap_count(const RsAccess *accesses, size_t access_count, RsTouches misses, RsOverlap *counts)
{
    const uint64_t line_bytes = rs_machine.line_bytes;
    size_t at = 0;
    for (size_t i = 0; i < misses.count; i++) {
        uint64_t line = misses.lines[i] & -line_bytes;
        while (at + 1 < access_count && (accesses[at].address & -line_bytes) != line)
            at++;
        uint64_t *latest = &latest_of_page[(line >> PAGE_BITS) % PAGES];
        bool is_new_page = *latest >> PAGE_BITS != line >> PAGE_BITS;
        bool is_near = line - *latest + NEAR_LINES * line_bytes <= 2 * NEAR_LINES * line_bytes;
        *latest = line;
        counts->new_pages += is_new_page;
        if (((const RsSite *)((const char *)rs_sites + accesses[at].site_offset))->stores)
            continue;
        counts->loads++;
        counts->irregular_loads += !is_near;
        if (position + at >= window_end) {
            counts->leading_loads++;
            window_end = position + at + WINDOW_ACCESSES;
        }
    }
    position += access_count;
}
