/* Arcs of a flow network whose costs are convex and piecewise linear. */
#ifndef RS_FLOW_H
#define RS_FLOW_H

#include <stdint.h>

struct rs_piece {
    int64_t length, slope;
};

/* The cost of any flow from `low` up, as pieces of rising slope. A flow of 0 is always allowed. */
struct rs_arc {
    int64_t tail, head;
    int64_t low, count;
    struct rs_piece *pieces;
};

static inline int64_t rs_min(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t rs_max(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

/* The flows that would be cheapest if each unit earned `price`. */
static inline void rs_arc_span(const struct rs_arc *arc, int64_t price, int64_t *least, int64_t *most)
{
    *least = *most = arc->low;
    for (const struct rs_piece *p = arc->pieces; p < arc->pieces + arc->count && p->slope <= price; p++) {
        *least += p->slope < price ? p->length : 0;
        *most += p->length;
    }
}

/* Finds a circulation of least cost, and node prices that prove it so. `flow` and `price` must start
 * as zeros. Both functions return 0, or -1 if memory runs out. */
int rs_flow_solve(int64_t nodes, int64_t count, const struct rs_arc *arcs, int64_t *flow, int64_t *price);

/* Makes that circulation more even at no cost. */
int rs_flow_even_out(int64_t nodes, int64_t count, const struct rs_arc *arcs, int64_t *flow,
                     const int64_t *price);

#endif
