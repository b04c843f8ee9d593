/* Dijkstra's shortest paths from the nearest of several roots. */
#include <math.h>
#include <stdlib.h>

#include "flow_heap.h"

/* Distances are not negative, so their bits are in the same order as they are. */
static int64_t key_of(double distance)
{
    union {
        double distance;
        int64_t bits;
    } both = {distance};
    return both.bits;
}

/* Block b's edges are listed in `edges` from `offsets[b]`. Writes the blocks that are reached to `order`,
 * nearest first, and the last edge of each path to `edge_into`. Returns their number, or -1 if memory runs
 * out. */
int64_t rs_shortest_paths(int64_t size, int64_t root_count, const int64_t *roots, const int64_t *offsets,
                          const int64_t *edges, const int64_t *targets, const double *lengths, int64_t *order,
                          int64_t *edge_into)
{
    double *distance = malloc((size_t)(size + 1) * sizeof *distance);
    struct rs_heap heap = {.items = malloc((size_t)(root_count + offsets[size] + 1) * sizeof *heap.items)};
    int64_t reached = distance && heap.items ? 0 : -1;
    for (int64_t block = 0; !reached && block < size; block++)
        distance[block] = INFINITY;
    for (int64_t i = 0; !reached && i < root_count; i++) {
        distance[roots[i]] = 0;
        rs_heap_push(&heap, (struct rs_ranked){key_of(0), roots[i]});
    }
    while (heap.size) {
        struct rs_ranked next = rs_heap_pop(&heap);
        if (next.key != key_of(distance[next.item]))
            continue;
        order[reached++] = next.item;
        for (const int64_t *edge = edges + offsets[next.item]; edge < edges + offsets[next.item + 1];
             edge++) {
            double further = distance[next.item] + lengths[*edge];
            if (further < distance[targets[*edge]]) {
                distance[targets[*edge]] = further;
                edge_into[targets[*edge]] = *edge;
                rs_heap_push(&heap, (struct rs_ranked){key_of(further), targets[*edge]});
            }
        }
    }
    free(distance);
    free(heap.items);
    return reached;
}
