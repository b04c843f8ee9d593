/* Among the circulations of least cost, moves towards the one with the least sum of squared flows.
 *
 * Node prices that prove a flow optimal leave each arc a span of flows, and every circulation within those
 * spans is optimal too. Flow is moved round the cycles of a spanning forest of the arcs that have room. */
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "flow.h"

#define MAX_SWEEPS 24
/* Longer cycles are left as they are. A ladder has as many as it has rungs. */
#define MAX_CYCLE_LINKS 128

struct node {
    int64_t first_link, set, parent_link, depth;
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
    int64_t *next_link; /* From the same node. Link 2i follows arc i, and 2i + 1 runs against it. */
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
        w->nodes[node].first_link = -1;
    for (int64_t i = 0; i < w->arc_count; i++) {
        for (int64_t link = 2 * i; link < 2 * i + 2; link++) {
            struct node *node = &w->nodes[start_of(w, link)];
            if (node->first_link < 0)
                w->used[w->used_count++] = start_of(w, link);
            w->next_link[link] = node->first_link;
            node->first_link = link;
        }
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
        for (int64_t link = node->first_link; link >= 0; link = w->next_link[link]) {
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
        if (size == MAX_CYCLE_LINKS)
            return false;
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

int rs_flow_even_out(int64_t nodes, int64_t count, const struct rs_arc *arcs, int64_t *flow,
                     const int64_t *price)
{
    struct work w = {
        .node_count = nodes,
        .arc_count = count,
        .arcs = arcs,
        .flow = flow,
        .nodes = calloc((size_t)nodes + 1, sizeof *w.nodes),
        .next_link = calloc(2 * (size_t)count + 1, sizeof *w.next_link),
        .spans = calloc((size_t)count + 1, sizeof *w.spans),
        .used = calloc((size_t)nodes + 1, sizeof *w.used),
        .list = calloc((size_t)nodes + 1, sizeof *w.list),
    };
    bool ok = w.nodes && w.next_link && w.spans && w.used && w.list;
    if (ok) {
        link_arcs(&w);
        for (int64_t i = 0; i < count; i++) {
            int64_t gain = price[arcs[i].head] - price[arcs[i].tail];
            rs_arc_span(&arcs[i], gain, &w.spans[i].least, &w.spans[i].most);
        }
        for (int i = 0; i < MAX_SWEEPS && sweep(&w); i++)
            ;
    }
    free(w.nodes);
    free(w.next_link);
    free(w.spans);
    free(w.used);
    free(w.list);
    return ok ? 0 : -1;
}
