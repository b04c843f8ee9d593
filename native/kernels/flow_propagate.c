/* Solves each block's one unknown edge, or its own count from its edges, until nothing changes. */
#include <stdbool.h>
#include <stdlib.h>

#include "flow.h"

#define UNKNOWN (-1)
#define MAX_COUNT INT64_C(1000000000000000000)

/* Block b has side 2b, of the edges that enter it, and side 2b + 1, of those that leave. */
struct side {
    int64_t first_end, unknown, total;
};

struct work {
    const int64_t (*edges)[2];
    const bool *is_entry;
    int64_t *blocks, *counts;
    struct side *sides;
    int64_t *next_end; /* On the same side. Edge e has the ends 2e, its source, and 2e + 1. */
    int64_t *pending, pending_count;
};

/* Calls enter an entry too, so its edges do not add up to it, and belong to no side. */
static struct side *side_of(const struct work *w, int64_t end)
{
    int64_t block = w->edges[end / 2][end % 2];
    return end % 2 && w->is_entry[block] ? NULL : &w->sides[2 * block + 1 - end % 2];
}

static void solve_side(struct work *w, int64_t block, const struct side *side)
{
    if (w->blocks[block] == UNKNOWN) {
        if (!side->unknown && side->first_end >= 0) {
            w->blocks[block] = side->total;
            w->pending[w->pending_count++] = block;
        }
        return;
    }
    if (side->unknown > 1 && w->blocks[block])
        return;
    for (int64_t at = side->first_end; side->unknown; at = w->next_end[at]) {
        int64_t edge = at / 2;
        if (w->counts[edge] != UNKNOWN)
            continue;
        w->counts[edge] = rs_max(0, w->blocks[block] - side->total);
        for (int64_t end = 2 * edge; end < 2 * edge + 2; end++) {
            struct side *solved = side_of(w, end);
            w->pending[w->pending_count++] = w->edges[edge][end % 2];
            if (solved) {
                solved->unknown--;
                solved->total = rs_min(solved->total + w->counts[edge], MAX_COUNT);
            }
        }
    }
}

/* Fills in `blocks` and the edges' `counts`. An edge is a source and a target. Returns 0, or -1 if memory
 * runs out. */
int rs_propagate(int64_t size, int64_t edge_count, const int64_t (*edges)[2], const bool *is_entry,
                 int64_t *blocks, int64_t *counts)
{
    struct work w = {
        .edges = edges,
        .is_entry = is_entry,
        .blocks = blocks,
        .counts = counts,
        .sides = calloc(2 * (size_t)size, sizeof *w.sides),
        .next_end = calloc(2 * (size_t)edge_count + 1, sizeof *w.next_end),
        .pending = calloc(2 * (size_t)(size + edge_count), sizeof *w.pending),
    };
    bool ok = w.sides && w.next_end && w.pending;
    for (int64_t block = size - 1; ok && block >= 0; block--) {
        w.sides[2 * block].first_end = w.sides[2 * block + 1].first_end = -1;
        w.pending[w.pending_count++] = block;
    }
    for (int64_t end = 2 * edge_count - 1; ok && end >= 0; end--) {
        struct side *side = side_of(&w, end);
        if (side) {
            w.next_end[end] = side->first_end;
            side->first_end = end;
            side->unknown += counts[end / 2] == UNKNOWN;
            side->total = rs_min(side->total + rs_max(counts[end / 2], 0), MAX_COUNT);
        }
    }
    while (w.pending_count) {
        int64_t block = w.pending[--w.pending_count];
        solve_side(&w, block, &w.sides[2 * block]);
        solve_side(&w, block, &w.sides[2 * block + 1]);
    }
    free(w.sides);
    free(w.next_end);
    free(w.pending);
    return ok ? 0 : -1;
}
