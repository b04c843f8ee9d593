/* Among the circulations of least cost, moves towards the one with the least sum of squared flows.
 *
 * Node prices that prove a flow optimal leave each arc a span of flows, and every circulation within those
 * spans is optimal too. Flow is moved round the cycles of a spanning forest of the arcs that have room. */
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "flow.h"

#define MAX_SWEEPS 24
#define NO_MOVE INT64_MAX

/* An arc, seen from either end. */
struct link {
    int64_t next, cost;
};

struct node {
    int64_t first, price;
    int64_t set, parent_link, depth;
    bool is_queued;
};

struct span {
    int64_t least, most;
    bool is_in_forest;
};

struct work {
    int64_t node_count, arc_count;
    const struct rs_arc *arcs;
    int64_t *flow;
    struct node *nodes;
    struct link *links; /* Link 2i follows arc i, and 2i + 1 runs against it. */
    struct span *spans;
    int64_t *used, used_count; /* The nodes that have arcs. */
    int64_t *list;             /* Room for a link or a node per node. */
};

static int64_t start_of(const struct work *w, int64_t link)
{
    return link % 2 ? w->arcs[link / 2].head : w->arcs[link / 2].tail;
}

static void link_arcs(struct work *w)
{
    for (int64_t node = 0; node < w->node_count; node++)
        w->nodes[node].first = -1;
    for (int64_t i = 0; i < w->arc_count; i++) {
        const struct rs_arc *arc = &w->arcs[i];
        w->links[2 * i].cost = w->links[2 * i + 1].cost = NO_MOVE;
        for (int64_t p = 0, start = arc->low; p < arc->count && start <= w->flow[i]; p++) {
            if (start < w->flow[i])
                w->links[2 * i + 1].cost = -arc->pieces[p].slope;
            if ((start += arc->pieces[p].length) > w->flow[i])
                w->links[2 * i].cost = arc->pieces[p].slope;
        }
        for (int64_t link = 2 * i; link < 2 * i + 2; link++) {
            struct node *node = &w->nodes[start_of(w, link)];
            if (node->first < 0)
                w->used[w->used_count++] = start_of(w, link);
            w->links[link].next = node->first;
            node->first = link;
        }
    }
}

/* Bellman and Ford's shortest paths. An optimal flow leaves no cycle of negative cost. */
static void find_prices(struct work *w)
{
    int64_t size = w->used_count, waiting = size;
    memcpy(w->list, w->used, (size_t)size * sizeof *w->list);
    for (int64_t i = 0; i < size; i++)
        w->nodes[w->used[i]].is_queued = true;
    for (int64_t at = 0; waiting; at = (at + 1) % size, waiting--) {
        struct node *node = &w->nodes[w->list[at]];
        for (int64_t link = node->first; link >= 0; link = w->links[link].next) {
            struct node *other = &w->nodes[start_of(w, link ^ 1)];
            if (w->links[link].cost == NO_MOVE || node->price + w->links[link].cost >= other->price)
                continue;
            other->price = node->price + w->links[link].cost;
            if (!other->is_queued)
                w->list[(at + waiting++) % size] = start_of(w, link ^ 1);
            other->is_queued = true;
        }
        node->is_queued = false;
    }
}

static int64_t set_of(struct work *w, int64_t node)
{
    while (w->nodes[node].set != node)
        node = w->nodes[node].set = w->nodes[w->nodes[node].set].set;
    return node;
}

/* Arcs that can move both ways come first, since they block no cycle. */
static void choose_forest(struct work *w)
{
    for (int64_t i = 0; i < w->used_count; i++) {
        w->nodes[w->used[i]].set = w->used[i];
        w->nodes[w->used[i]].depth = -1;
    }
    for (int ways = 2; ways; ways--) {
        for (int64_t i = 0; i < w->arc_count; i++) {
            struct span *span = &w->spans[i];
            if ((w->flow[i] > span->least) + (w->flow[i] < span->most) != ways)
                continue;
            int64_t one = set_of(w, w->arcs[i].tail), other = set_of(w, w->arcs[i].head);
            span->is_in_forest = one != other;
            w->nodes[one].set = other;
        }
    }
}

static void hang_tree(struct work *w, int64_t root)
{
    w->nodes[root].depth = 0;
    w->list[0] = root;
    for (int64_t at = 0, size = 1; at < size; at++) {
        const struct node *node = &w->nodes[w->list[at]];
        for (int64_t link = node->first; link >= 0; link = w->links[link].next) {
            struct node *child = &w->nodes[start_of(w, link ^ 1)];
            if (w->spans[link / 2].is_in_forest && child->depth < 0) {
                child->depth = node->depth + 1;
                child->parent_link = link ^ 1;
                w->list[size++] = start_of(w, link ^ 1);
            }
        }
    }
}

/* Returns whether any flow moved round the cycle that this arc closes. */
static bool balance_cycle(struct work *w, int64_t arc)
{
    int64_t size = 0, ahead = w->arcs[arc].head, behind = w->arcs[arc].tail;
    w->list[size++] = 2 * arc;
    while (ahead != behind) {
        bool moves_ahead = w->nodes[ahead].depth >= w->nodes[behind].depth;
        int64_t *node = moves_ahead ? &ahead : &behind, up = w->nodes[*node].parent_link;
        w->list[size++] = moves_ahead ? up : up ^ 1;
        *node = start_of(w, up ^ 1);
    }
    __int128 sum = 0;
    int64_t least = INT64_MIN, most = INT64_MAX;
    for (const int64_t *link = w->list; link < w->list + size; link++) {
        const struct span *span = &w->spans[*link / 2];
        int64_t flow = w->flow[*link / 2], below = flow - span->least, above = span->most - flow;
        sum += *link % 2 ? -flow : flow;
        least = rs_max(least, *link % 2 ? -above : -below);
        most = rs_min(most, *link % 2 ? below : above);
    }
    int64_t step = rs_min(rs_max((int64_t)(-sum / size), least), most);
    for (const int64_t *link = w->list; step && link < w->list + size; link++)
        w->flow[*link / 2] += *link % 2 ? -step : step;
    return step != 0;
}

static bool sweep(struct work *w)
{
    bool has_moved = false;
    choose_forest(w);
    for (int64_t i = 0; i < w->used_count; i++)
        if (w->nodes[w->used[i]].depth < 0)
            hang_tree(w, w->used[i]);
    for (int64_t i = 0; i < w->arc_count; i++)
        if (!w->spans[i].is_in_forest && w->spans[i].least < w->spans[i].most)
            has_moved |= balance_cycle(w, i);
    return has_moved;
}

int rs_flow_even_out(int64_t nodes, int64_t count, const struct rs_arc *arcs, int64_t *flow)
{
    struct work w = {
        .node_count = nodes,
        .arc_count = count,
        .arcs = arcs,
        .flow = flow,
        .nodes = calloc((size_t)nodes + 1, sizeof *w.nodes),
        .links = calloc(2 * (size_t)count + 1, sizeof *w.links),
        .spans = calloc((size_t)count + 1, sizeof *w.spans),
        .used = calloc((size_t)nodes + 1, sizeof *w.used),
        .list = calloc((size_t)nodes + 1, sizeof *w.list),
    };
    bool ok = w.nodes && w.links && w.spans && w.used && w.list;
    if (ok) {
        link_arcs(&w);
        find_prices(&w);
        for (int64_t i = 0; i < count; i++) {
            int64_t gain = w.nodes[arcs[i].head].price - w.nodes[arcs[i].tail].price;
            rs_arc_span(&arcs[i], gain, &w.spans[i].least, &w.spans[i].most);
        }
        for (int i = 0; i < MAX_SWEEPS && sweep(&w); i++)
            ;
    }
    free(w.nodes);
    free(w.links);
    free(w.spans);
    free(w.used);
    free(w.list);
    return ok ? 0 : -1;
}
