/* Contracts the chains, diamonds and simple loops of a flow network, and expands a solution again.
 *
 * Two arcs in series cost the sum of their costs, and two in parallel cost the cheapest way to share a
 * flow. Both are convex and piecewise linear again, so nothing is approximated. */
#include "flow.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "common.h"

/* Parallel arcs are kept for the expansion, which on a deep ladder of branches would take quadratic room. */
#define MAX_PARALLEL_PIECES 512

enum state { LIVE, MERGED, CLOSED };

struct entry {
    struct rs_arc arc;
    enum state state;
    bool is_parallel, is_reversed;
    int64_t parts[2]; /* The arcs that it replaced. */
    int64_t width;    /* How many alternatives lie side by side in it. */
    int64_t next[2];  /* In the lists of its ends; a link is twice an arc plus the end. */
    int64_t flow;
};

struct network {
    int64_t nodes, given, count, limit;
    struct entry *entries;
    int64_t *first, *degree;
    int64_t *table, table_mask; /* The latest arc between each pair of nodes. */
    int64_t *waiting, waiting_count;
    bool *is_waiting;
};

static void reverse(struct entry *entry)
{
    struct rs_arc *arc = &entry->arc;
    int64_t tail = arc->tail;
    arc->tail = arc->head;
    arc->head = tail;
    for (int64_t i = 0; i < arc->count; i++) {
        arc->low += arc->pieces[i].length;
        arc->pieces[i].slope = -arc->pieces[i].slope;
    }
    arc->low = -arc->low;
    for (int64_t i = 0, j = arc->count - 1; i < j; i++, j--) {
        struct rs_piece piece = arc->pieces[i];
        arc->pieces[i] = arc->pieces[j];
        arc->pieces[j] = piece;
    }
    entry->is_reversed = !entry->is_reversed;
}

/* Appends the part of the flows from `start` to `end` that lies within the limit. */
static void append(struct rs_arc *arc, int64_t start, int64_t end, int64_t slope, int64_t limit)
{
    int64_t length = rs_min(end, limit) - rs_max(start, -limit);
    if (length <= 0)
        return;
    if (arc->count && arc->pieces[arc->count - 1].slope == slope)
        arc->pieces[arc->count - 1].length += length;
    else
        arc->pieces[arc->count++] = (struct rs_piece){length, slope};
}

static void add_in_series(struct rs_arc *sum, const struct rs_arc *a, const struct rs_arc *b, int64_t limit)
{
    int64_t i = 0, j = 0, a_start = a->low, b_start = b->low;
    sum->low = rs_max(a_start, b_start);
    while (i < a->count && j < b->count) {
        int64_t a_end = a_start + a->pieces[i].length, b_end = b_start + b->pieces[j].length;
        append(sum, rs_max(a_start, b_start), rs_min(a_end, b_end), a->pieces[i].slope + b->pieces[j].slope,
               limit);
        if (a_end <= b_end) {
            a_start = a_end;
            i++;
        } else {
            b_start = b_end;
            j++;
        }
    }
}

static void add_in_parallel(struct rs_arc *sum, const struct rs_arc *a, const struct rs_arc *b, int64_t limit)
{
    int64_t i = 0, j = 0, start = a->low + b->low;
    sum->low = rs_max(start, -limit);
    while (i < a->count || j < b->count) {
        bool takes_a = j == b->count || (i < a->count && a->pieces[i].slope <= b->pieces[j].slope);
        struct rs_piece piece = takes_a ? a->pieces[i++] : b->pieces[j++];
        append(sum, start, start + piece.length, piece.slope, limit);
        start += piece.length;
    }
}

static void wake(struct network *net, int64_t node)
{
    if (!net->is_waiting[node] && net->degree[node] == 2) {
        net->is_waiting[node] = true;
        net->waiting[net->waiting_count++] = node;
    }
}

/* Returns the new arc, or -1 if memory runs out. */
static int64_t merge(struct network *net, int64_t one, int64_t other, bool is_parallel)
{
    struct entry *a = &net->entries[one], *b = &net->entries[other], *sum = &net->entries[net->count];
    struct rs_piece *pieces = malloc((size_t)(a->arc.count + b->arc.count + 1) * sizeof *pieces);
    if (!pieces)
        return -1;
    *sum = (struct entry){
        .arc = {.tail = a->arc.tail, .head = b->arc.head, .pieces = pieces},
        .is_parallel = is_parallel,
        .parts = {one, other},
        .width = is_parallel ? a->width + b->width : 1,
    };
    a->state = b->state = MERGED;
    if (is_parallel) {
        add_in_parallel(&sum->arc, &a->arc, &b->arc, net->limit);
    } else {
        add_in_series(&sum->arc, &a->arc, &b->arc, net->limit);
        free(a->arc.pieces);
        free(b->arc.pieces);
        a->arc.pieces = b->arc.pieces = NULL;
    }
    return net->count++;
}

static int64_t *slot_between(struct network *net, int64_t u, int64_t v)
{
    for (uint64_t at = rs_mix((uint64_t)rs_min(u, v) << 32 ^ (uint64_t)rs_max(u, v));; at++) {
        int64_t *slot = &net->table[at & (uint64_t)net->table_mask];
        if (*slot < 0)
            return slot;
        const struct rs_arc *arc = &net->entries[*slot].arc;
        if ((arc->tail == u && arc->head == v) || (arc->tail == v && arc->head == u))
            return slot;
    }
}

/* Puts an arc, which the degrees count already, into the network. Returns false if memory runs out. */
static bool insert(struct network *net, int64_t id)
{
    struct entry *entry = &net->entries[id];
    int64_t ends[2] = {entry->arc.tail, entry->arc.head};
    if (ends[0] == ends[1]) {
        entry->state = CLOSED;
        net->degree[ends[0]] -= 2;
        wake(net, ends[0]);
        return true;
    }
    int64_t *slot = slot_between(net, ends[0], ends[1]);
    struct entry *twin = *slot < 0 ? NULL : &net->entries[*slot];
    if (twin && twin->state == LIVE && twin->arc.count + entry->arc.count <= MAX_PARALLEL_PIECES) {
        if (twin->arc.tail != ends[0])
            reverse(twin);
        if ((id = merge(net, *slot, id, true)) < 0)
            return false;
        net->degree[ends[0]]--;
        net->degree[ends[1]]--;
    }
    *slot = id;
    for (int end = 0; end < 2; end++) {
        net->entries[id].next[end] = net->first[ends[end]];
        net->first[ends[end]] = 2 * id + end;
        wake(net, ends[end]);
    }
    return true;
}

/* Arcs from `fresh` on wait a round, so that a long chain halves each time and is not copied once per link.
 */
static bool contract(struct network *net, int64_t node, int64_t fresh)
{
    int64_t ids[2], found = 0;
    for (int64_t link = net->first[node]; found < 2; link = net->entries[link / 2].next[link % 2])
        if (net->entries[link / 2].state == LIVE)
            ids[found++] = link / 2;
    if (ids[0] >= fresh || ids[1] >= fresh) {
        wake(net, node);
        return true;
    }
    if (net->entries[ids[0]].arc.head != node)
        reverse(&net->entries[ids[0]]);
    if (net->entries[ids[1]].arc.tail != node)
        reverse(&net->entries[ids[1]]);
    net->degree[node] = 0;
    int64_t id = merge(net, ids[0], ids[1], false);
    return id >= 0 && insert(net, id);
}

static bool contract_all(struct network *net)
{
    int64_t *round = malloc((size_t)(net->nodes + 1) * sizeof *round);
    bool ok = round != NULL;
    while (ok && net->waiting_count) {
        int64_t size = net->waiting_count, fresh = net->count;
        memcpy(round, net->waiting, (size_t)size * sizeof *round);
        net->waiting_count = 0;
        for (int64_t i = 0; ok && i < size; i++) {
            net->is_waiting[round[i]] = false;
            ok = net->degree[round[i]] != 2 || contract(net, round[i], fresh);
        }
    }
    free(round);
    return ok;
}

static void release(struct network *net)
{
    for (int64_t id = 0; id < net->count; id++)
        free(net->entries[id].arc.pieces);
    free(net->entries);
    free(net->first);
    free(net->degree);
    free(net->table);
    free(net->waiting);
    free(net->is_waiting);
    free(net);
}

static struct network *allocate(int64_t nodes, int64_t arcs)
{
    struct network *net = calloc(1, sizeof *net);
    if (!net)
        return NULL;
    size_t slots = 4, room = (size_t)nodes + 1;
    while (slots < 2 * (size_t)(arcs + nodes))
        slots *= 2;
    *net = (struct network){
        .nodes = nodes,
        .given = arcs,
        .entries = calloc(2 * (size_t)arcs + 1, sizeof *net->entries),
        .first = malloc(room * sizeof *net->first),
        .degree = calloc(room, sizeof *net->degree),
        .table = malloc(slots * sizeof *net->table),
        .table_mask = (int64_t)slots - 1,
        .waiting = malloc(room * sizeof *net->waiting),
        .is_waiting = calloc(room, sizeof *net->is_waiting),
    };
    if (!net->entries || !net->first || !net->degree || !net->table || !net->waiting || !net->is_waiting) {
        release(net);
        return NULL;
    }
    memset(net->first, -1, room * sizeof *net->first);
    memset(net->table, -1, slots * sizeof *net->table);
    return net;
}

static struct network *contracted(int64_t nodes, int64_t arcs, const int64_t *tails, const int64_t *heads,
                                  const int64_t *offsets, const int64_t *ends, const int64_t *slopes,
                                  int64_t limit)
{
    struct network *net = allocate(nodes, arcs);
    if (!net)
        return NULL;
    net->limit = limit;
    bool ok = true;
    for (int64_t id = 0; ok && id < arcs; id++, net->count++) {
        struct rs_piece *pieces = malloc((size_t)(offsets[id + 1] - offsets[id] + 1) * sizeof *pieces);
        net->entries[id] = (struct entry){.arc = {tails[id], heads[id], 0, 0, pieces}, .width = 1};
        ok = pieces != NULL;
        for (int64_t i = offsets[id], start = 0; ok && i < offsets[id + 1]; start = ends[i++])
            append(&net->entries[id].arc, start, ends[i], slopes[i], limit);
        net->degree[tails[id]]++;
        net->degree[heads[id]]++;
    }
    for (int64_t id = 0; ok && id < arcs; id++)
        ok = insert(net, id);
    if (ok && contract_all(net))
        return net;
    release(net);
    return NULL;
}

/* Gives flows to the arcs that are left, whose nodes are numbered anew. */
static bool solve_core(struct network *net)
{
    int64_t nodes = 0, count = 0, *number = net->first;
    for (int64_t node = 0; node < net->nodes; node++)
        number[node] = net->degree[node] ? nodes++ : -1;
    struct rs_arc *core = malloc((size_t)(net->given + 1) * sizeof *core);
    int64_t *flows = calloc((size_t)net->given + 1, sizeof *flows);
    int64_t *prices = calloc((size_t)nodes + 1, sizeof *prices);
    bool ok = core && flows && prices;
    for (int64_t id = 0; ok && id < net->count; id++) {
        const struct rs_arc *arc = &net->entries[id].arc;
        if (net->entries[id].state == LIVE)
            core[count++] =
                (struct rs_arc){number[arc->tail], number[arc->head], arc->low, arc->count, arc->pieces};
    }
    ok = ok && rs_flow_solve(nodes, count, core, flows, prices) == 0;
    ok = ok && rs_flow_even_out(nodes, count, core, flows, prices) == 0;
    for (int64_t id = 0, at = 0; ok && id < net->count; id++)
        if (net->entries[id].state == LIVE)
            net->entries[id].flow = flows[at++];
    free(core);
    free(flows);
    free(prices);
    return ok;
}

/* The cheapest share of `flow` for `a`; among several, the one nearest to an even split. */
static int64_t share(const struct entry *a, const struct entry *b, int64_t flow)
{
    int64_t i = 0, j = 0, price = INT64_MIN, a_least, a_most, b_least, b_most;
    for (int64_t reached = a->arc.low + b->arc.low; reached < flow;) {
        bool takes_a =
            j == b->arc.count || (i < a->arc.count && a->arc.pieces[i].slope <= b->arc.pieces[j].slope);
        struct rs_piece piece = takes_a ? a->arc.pieces[i++] : b->arc.pieces[j++];
        reached += piece.length;
        price = piece.slope;
    }
    rs_arc_span(&a->arc, price, &a_least, &a_most);
    rs_arc_span(&b->arc, price, &b_least, &b_most);
    int64_t even = (int64_t)((__int128)flow * a->width / (a->width + b->width));
    return rs_min(rs_max(even, rs_max(a_least, flow - b_most)), rs_min(a_most, flow - b_least));
}

static void expand(struct network *net, int64_t *flows)
{
    for (int64_t id = net->count - 1; id >= 0; id--) {
        struct entry *entry = &net->entries[id];
        if (entry->state == CLOSED) {
            int64_t least, most;
            rs_arc_span(&entry->arc, 0, &least, &most);
            entry->flow = rs_min(rs_max(0, least), most);
        }
        int64_t flow = entry->is_reversed ? -entry->flow : entry->flow;
        if (id < net->given) {
            flows[id] = flow;
            continue;
        }
        struct entry *a = &net->entries[entry->parts[0]], *b = &net->entries[entry->parts[1]];
        a->flow = entry->is_parallel ? share(a, b, flow) : flow;
        b->flow = entry->is_parallel ? flow - a->flow : flow;
    }
}

/* A circulation of least cost. Arc i has the pieces from `offsets[i]`, each given by the flow at which it
 * `ends`. No flow will exceed `limit`, which is at most 2^60. Returns 0, or -1 if memory runs out. */
int rs_flow_cheapest(int64_t nodes, int64_t arcs, const int64_t *tails, const int64_t *heads,
                     const int64_t *offsets, const int64_t *ends, const int64_t *slopes, int64_t limit,
                     int64_t *flows)
{
    struct network *net = contracted(nodes, arcs, tails, heads, offsets, ends, slopes, limit);
    if (!net)
        return -1;
    bool ok = solve_core(net);
    if (ok)
        expand(net, flows);
    release(net);
    return ok ? 0 : -1;
}
