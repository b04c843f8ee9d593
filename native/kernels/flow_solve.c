/* Minimum-cost circulations with convex costs, by successive shortest paths in a random order.
 *
 * Each arc starts at its cheapest flow. The nodes are then balanced one by one: what a node has too much or
 * too little goes along shortest paths to the nearest node whose turn is still to come. Prices keep every
 * arc's flow the cheapest, so the flow is optimal when the last node is reached.
 *
 * With k of n nodes to come, in a random order, a search meets one after about n / k steps, however long and
 * thin the graph is. Push and relabel, or paths that must end at a deficit, take quadratic time there.
 *
 * A long path crosses many ends of pieces, and so carries little at a time. In a large graph those ends are
 * therefore rounded to a coarse grain first, and each solution is the start for a finer one. */
#include <stdbool.h>
#include <stdlib.h>

#include "common.h"
#include "flow.h"
#include "flow_heap.h"

#define HUB_DEGREE 16
#define MOST_UNSCALED_NODES 500
#define GRAIN_RATIO 8
#define NO_LINK (-1)
#define NO_WAY INT64_MAX

/* An arc, seen from one end: how much more can go to the other, and at what cost per unit. */
struct link {
    int64_t to, twin, arc;
    int64_t room, cost;
};

/* An arc's flow lies in the piece from `start`, or at the end if that is the one after the last. */
struct cursor {
    int64_t link, piece, start;
};

struct node {
    int64_t excess;
    int64_t distance, parent_link; /* Of a node in the tree. The link leads to it. */
    int64_t place;                 /* Among the tree's members, from 1; or 0. */
    bool is_listed, is_balanced;
};

struct solver {
    const struct rs_arc *arcs;
    int64_t arc_count, grain, *flow, *price, *first_link;
    struct link *links;
    struct cursor *cursors;
    struct node *nodes;
    struct rs_ranked *order;

    /* Dijkstra's tree round the node being balanced. It grows with the flow if `sign` is 1, and against it
     * if -1. Its members' prices change only when they leave it. */
    int64_t sign, radius;
    int64_t *members, member_count, *cut;
    /* The links out of the tree, some out of date: those at its radius in a queue, the rest by distance. */
    int64_t *queue, queue_start, queue_end;
    struct rs_heap heap;
};

static int64_t rounded(const struct solver *s, int64_t flow)
{
    return (flow + s->grain / 2) & -s->grain;
}

static void move_flow(struct solver *s, int64_t id, int64_t amount)
{
    const struct rs_arc *arc = &s->arcs[id];
    struct cursor *at = &s->cursors[id];
    struct link *along = &s->links[at->link], *against = &s->links[along->twin];
    int64_t flow = s->flow[id] += amount;
    along->room = against->room = 0;
    while (at->piece && rounded(s, at->start) >= flow)
        at->start -= arc->pieces[--at->piece].length;
    for (; at->piece < arc->count; at->start += arc->pieces[at->piece++].length) {
        const struct rs_piece *piece = &arc->pieces[at->piece];
        int64_t start = rounded(s, at->start), end = rounded(s, at->start + piece->length);
        if (start < flow) {
            against->room = flow - start;
            against->cost = -piece->slope;
        }
        if (flow < end) {
            along->room = end - flow;
            along->cost = piece->slope;
            break;
        }
    }
}

static int64_t start_of(const struct solver *s, int64_t link)
{
    return s->links[s->links[link].twin].to;
}

/* The way that flow goes when the tree uses this link. */
static const struct link *flow_way(const struct solver *s, int64_t link)
{
    return &s->links[s->sign > 0 ? link : s->links[link].twin];
}

/* How far the link's end is from the root this way, or NO_WAY unless it leads out of the tree. */
static int64_t distance_over(const struct solver *s, int64_t from, int64_t link)
{
    const struct link *way = flow_way(s, link);
    int64_t to = s->links[link].to;
    if (!way->room || s->nodes[to].place || !s->nodes[from].place)
        return NO_WAY;
    return s->nodes[from].distance + way->cost + s->sign * (s->price[from] - s->price[to]);
}

static void offer(struct solver *s, int64_t from, int64_t link)
{
    int64_t distance = distance_over(s, from, link);
    if (distance == s->radius)
        s->queue[s->queue_end++] = link; /* Breadth first among equals, which keeps paths short. */
    else if (distance != NO_WAY)
        rs_heap_push(&s->heap, (struct rs_ranked){distance, link});
}

static void offer_all(struct solver *s, int64_t from)
{
    for (int64_t link = s->first_link[from]; link < s->first_link[from + 1]; link++)
        offer(s, from, link);
}

static void join(struct solver *s, int64_t node, int64_t link)
{
    s->members[++s->member_count] = node;
    s->nodes[node].place = s->member_count;
    s->nodes[node].distance = s->radius;
    s->nodes[node].parent_link = link;
    offer_all(s, node);
}

static void leave(struct solver *s, int64_t node)
{
    int64_t last = s->members[s->member_count--];
    s->members[s->nodes[node].place] = last;
    s->nodes[last].place = s->nodes[node].place;
    s->nodes[node].place = 0;
    s->price[node] -= s->sign * (s->radius - s->nodes[node].distance);
}

/* There is one while the root is out of balance, since no flow at all is a circulation. */
static int64_t nearest_link_out(struct solver *s)
{
    if (s->heap.size + s->queue_end > 2 * s->arc_count) {
        s->heap.size = s->queue_start = s->queue_end = 0;
        for (int64_t place = 1; place <= s->member_count; place++)
            offer_all(s, s->members[place]);
    }
    for (;;) {
        if (s->queue_start == s->queue_end)
            s->queue_start = s->queue_end = 0;
        struct rs_ranked next =
            s->queue_end ? (struct rs_ranked){s->radius, s->queue[s->queue_start++]} : rs_heap_pop(&s->heap);
        if (next.key == distance_over(s, start_of(s, next.item), next.item)) {
            s->radius = next.key;
            return next.item;
        }
    }
}

/* Takes a node and all below it out of the tree. The rest is kept, so a hub's links are tried only once. */
static void prune(struct solver *s, int64_t top)
{
    int64_t count = 1;
    s->cut[0] = top;
    for (int64_t at = 0; at < count; at++) {
        leave(s, s->cut[at]);
        for (int64_t link = s->first_link[s->cut[at]]; link < s->first_link[s->cut[at] + 1]; link++) {
            const struct node *child = &s->nodes[s->links[link].to];
            if (child->place && child->parent_link == link)
                s->cut[count++] = s->links[link].to;
        }
    }
    for (int64_t at = 0; at < count; at++)
        for (int64_t link = s->first_link[s->cut[at]]; link < s->first_link[s->cut[at] + 1]; link++)
            offer(s, s->links[link].to, s->links[link].twin);
}

/* Moves what it can between the root and the end of `last`, a link out of the tree. */
static void augment(struct solver *s, int64_t root, int64_t last)
{
    int64_t amount = s->sign * s->nodes[root].excess, narrowest = NO_LINK;
    for (int64_t link = last; link != NO_LINK; link = s->nodes[start_of(s, link)].parent_link) {
        if (flow_way(s, link)->room <= amount) {
            amount = flow_way(s, link)->room;
            narrowest = link;
        }
    }
    for (int64_t link = last; link != NO_LINK; link = s->nodes[start_of(s, link)].parent_link) {
        int64_t arc = s->links[link].arc;
        move_flow(s, arc, s->cursors[arc].link == link ? s->sign * amount : -s->sign * amount);
    }
    s->nodes[root].excess -= s->sign * amount;
    s->nodes[s->links[last].to].excess += s->sign * amount;
    if (s->nodes[root].excess && narrowest == last)
        offer(s, start_of(s, last), last);
    else if (s->nodes[root].excess)
        prune(s, s->links[narrowest].to);
}

static void balance(struct solver *s, int64_t root)
{
    s->nodes[root].is_balanced = true;
    if (!s->nodes[root].excess)
        return;
    s->sign = s->nodes[root].excess > 0 ? 1 : -1;
    s->radius = s->heap.size = s->queue_start = s->queue_end = 0;
    join(s, root, NO_LINK);
    while (s->nodes[root].excess) {
        int64_t link = nearest_link_out(s);
        if (s->nodes[s->links[link].to].is_balanced)
            join(s, s->links[link].to, link);
        else
            augment(s, root, link);
    }
    while (s->member_count)
        leave(s, s->members[s->member_count]);
}

static void link_arcs(struct solver *s, int64_t nodes, int64_t count)
{
    for (int64_t id = 0; id < count; id++) {
        s->first_link[s->arcs[id].tail]++;
        s->first_link[s->arcs[id].head]++;
    }
    for (int64_t node = 0; node < nodes; node++)
        s->first_link[node + 1] += s->first_link[node];
    for (int64_t id = 0; id < count; id++) {
        const struct rs_arc *arc = &s->arcs[id];
        int64_t along = --s->first_link[arc->tail], against = --s->first_link[arc->head];
        s->links[along] = (struct link){.to = arc->head, .twin = against, .arc = id};
        s->links[against] = (struct link){.to = arc->tail, .twin = along, .arc = id};
        s->cursors[id] = (struct cursor){.link = along, .start = arc->low};
    }
}

/* Gives the arcs that leave a node the nearest flows that are cheapest at the present prices and grain.
 * Returns the largest. */
static int64_t start_flows(struct solver *s, int64_t node)
{
    int64_t largest = 0;
    for (int64_t link = s->first_link[node]; link < s->first_link[node + 1]; link++) {
        int64_t id = s->links[link].arc, head = s->links[link].to, least, most;
        if (s->cursors[id].link != link)
            continue;
        rs_arc_span(&s->arcs[id], s->price[head] - s->price[node], &least, &most);
        int64_t flow = rs_min(rs_max(s->flow[id], rounded(s, least)), rounded(s, most));
        s->nodes[node].excess -= flow - s->flow[id];
        s->nodes[head].excess += flow - s->flow[id];
        move_flow(s, id, flow - s->flow[id]);
        largest = rs_max(largest, rs_max(flow, -flow));
    }
    return largest;
}

static int by_key(const void *one, const void *other)
{
    const struct rs_ranked *a = one, *b = other;
    return rs_is_before(*b, *a) - rs_is_before(*a, *b);
}

/* Puts the nodes that are joined to `first` in the order of their turns, and returns their number. Each round
 * takes a random half of those that are left, neighbours together for the cache's sake. Hubs come last, so
 * that searches end at them and need not try all their links. */
static int64_t order_part(struct solver *s, int64_t first)
{
    int64_t count = 1;
    s->order[0].item = first;
    s->nodes[first].is_listed = true;
    for (struct rs_ranked *at = s->order; at < s->order + count; at++) {
        int64_t degree = s->first_link[at->item + 1] - s->first_link[at->item];
        int64_t place = at - s->order,
                round = __builtin_ctzll(rs_mix((uint64_t)place + RS_GOLDEN) | UINT64_C(1) << 63);
        at->key = (degree >= HUB_DEGREE ? 64 + degree : round) << 32 | place;
        for (int64_t link = s->first_link[at->item]; link < s->first_link[at->item + 1]; link++) {
            if (!s->nodes[s->links[link].to].is_listed)
                s->order[count++].item = s->links[link].to;
            s->nodes[s->links[link].to].is_listed = true;
        }
    }
    qsort(s->order, (size_t)count, sizeof *s->order, by_key);
    return count;
}

static void solve_part(struct solver *s, int64_t first)
{
    int64_t count = order_part(s, first), largest = 0;
    s->grain = 1;
    for (int64_t at = 0; at < count; at++)
        largest = rs_max(largest, start_flows(s, s->order[at].item));
    while (count > MOST_UNSCALED_NODES && s->grain < largest / (4 * GRAIN_RATIO))
        s->grain *= GRAIN_RATIO;
    for (; s->grain; s->grain /= GRAIN_RATIO) {
        for (int64_t at = 0; at < count; at++) {
            start_flows(s, s->order[at].item);
            s->nodes[s->order[at].item].is_balanced = false;
        }
        for (int64_t at = 0; at < count; at++)
            balance(s, s->order[at].item);
    }
}

int rs_flow_solve(int64_t nodes, int64_t count, const struct rs_arc *arcs, int64_t *flow, int64_t *price)
{
    size_t node_room = (size_t)nodes + 1, link_room = 2 * (size_t)count + 1;
    struct solver s = {
        .arcs = arcs,
        .arc_count = count,
        .flow = flow,
        .price = price,
        .first_link = calloc(node_room, sizeof *s.first_link),
        .links = calloc(link_room, sizeof *s.links),
        .cursors = calloc((size_t)count + 1, sizeof *s.cursors),
        .nodes = calloc(node_room, sizeof *s.nodes),
        .queue = calloc(2 * link_room, sizeof *s.queue),
        .heap.items = calloc(2 * link_room, sizeof *s.heap.items),
        .order = calloc(node_room, sizeof *s.order),
        .members = calloc(node_room, sizeof *s.members),
        .cut = calloc(node_room, sizeof *s.cut),
    };
    bool ok = s.first_link && s.links && s.cursors && s.nodes && s.heap.items && s.order && s.queue &&
              s.members && s.cut;
    if (ok) {
        link_arcs(&s, nodes, count);
        for (int64_t node = 0; node < nodes; node++)
            if (!s.nodes[node].is_listed)
                solve_part(&s, node);
    }
    free(s.first_link);
    free(s.links);
    free(s.cursors);
    free(s.nodes);
    free(s.heap.items);
    free(s.order);
    free(s.queue);
    free(s.members);
    free(s.cut);
    return ok ? 0 : -1;
}
