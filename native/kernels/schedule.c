/* List scheduling of a loop's dynamic dependence graph. loops/accelerator/scheduler.py states the rules.
 * Times are in picoseconds, so that short operations can follow one another within a clock period. */
#include <stdlib.h>

#include "common.h"

/* After the kinds of operations, as in loops/accelerator/graph.py. */
enum { LOAD, STORE, WIRE = 16, PASS, NESTED, UNTRACED };
enum { INPUTS = 4 };

typedef struct {
    int32_t kind;
    /* Earlier nodes, or -1. In a chain that can be regrouped the first is the link before. */
    int32_t inputs[INPUTS];
    /* The next link of such a chain, or -1. */
    int32_t next_link;
    int32_t pass;
    int32_t array, element;
} node;

typedef struct {
    int64_t unroll, partitions, ports, is_pipelined, regroups, period_ps, untraced_ps;
    int64_t delays_ps[WIRE + 1];
} design;

/* The ports of one memory bank in one cycle. When they are taken, `later` is a cycle to try instead. */
typedef struct {
    int64_t bank, cycle, later, used;
} slot;

typedef struct {
    const design *design;
    const node *nodes;
    int64_t *done_ps, *terms_ps;
    slot *slots;
    uint64_t slot_mask;
} scheduler;

static int64_t larger(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static int64_t next_edge(const design *d, int64_t time_ps)
{
    return (time_ps + d->period_ps - 1) / d->period_ps * d->period_ps;
}

static int64_t finish(const design *d, int64_t ready_ps, int64_t delay_ps)
{
    int64_t edge_ps = next_edge(d, ready_ps);
    if (ready_ps + delay_ps <= edge_ps)
        return ready_ps + delay_ps;
    return edge_ps + (delay_ps <= d->period_ps ? delay_ps : next_edge(d, delay_ps));
}

static slot *slot_of(const scheduler *s, int64_t bank, int64_t cycle)
{
    uint64_t place = rs_mix(bank * RS_GOLDEN + cycle);
    slot *found;
    while ((found = &s->slots[place++ & s->slot_mask])->used &&
           (found->bank != bank || found->cycle != cycle))
        ;
    return found;
}

static int64_t take_port(const scheduler *s, int64_t bank, int64_t wanted)
{
    int64_t cycle = wanted;
    slot *free_slot;
    while ((free_slot = slot_of(s, bank, cycle))->used == s->design->ports)
        cycle = free_slot->later;
    while (wanted != cycle) {
        slot *full = slot_of(s, bank, wanted);
        wanted = full->later;
        full->later = cycle;
    }
    *free_slot = (slot){bank, cycle, cycle + 1, free_slot->used + 1};
    return cycle;
}

static int64_t inputs_ready(const scheduler *s, const node *n, int first, int64_t floor_ps)
{
    for (int i = first; i < INPUTS; i++)
        if (n->inputs[i] >= 0)
            floor_ps = larger(floor_ps, s->done_ps[n->inputs[i]]);
    return floor_ps;
}

/* Whether a link of a chain is left for the next one, which is among the same unrolled iterations. */
static int is_deferred(const scheduler *s, int32_t index)
{
    const node *n = &s->nodes[index];
    return s->design->regroups && n->next_link >= 0 &&
           s->nodes[n->next_link].pass / s->design->unroll == n->pass / s->design->unroll;
}

static int later_first(const void *a, const void *b)
{
    return (*(const int64_t *)a < *(const int64_t *)b) - (*(const int64_t *)a > *(const int64_t *)b);
}

/* Joins the terms of the chain that ends at `index` as a tree, always taking the two that are ready first. */
static int64_t reduce(const scheduler *s, int32_t index, int64_t floor_ps)
{
    int64_t *terms = s->terms_ps, count = 0;
    const node *n = &s->nodes[index];
    for (;; index = n->inputs[0], n = &s->nodes[index]) {
        terms[count++] = inputs_ready(s, n, 1, floor_ps);
        if (n->inputs[0] < 0 || s->nodes[n->inputs[0]].next_link != index || !is_deferred(s, n->inputs[0]))
            break;
    }
    terms[count++] = larger(floor_ps, n->inputs[0] < 0 ? 0 : s->done_ps[n->inputs[0]]);
    if (count > 2)
        qsort(terms, count, sizeof *terms, later_first);
    for (; count > 1; count--) {
        int64_t ready_ps = larger(terms[count - 1], terms[count - 2]), place = count - 2;
        int64_t joined_ps = finish(s->design, ready_ps, s->design->delays_ps[n->kind]);
        for (; place > 0 && terms[place - 1] < joined_ps; place--)
            terms[place] = terms[place - 1];
        terms[place] = joined_ps;
    }
    return terms[0];
}

/* Writes the cycles of the whole sample, and then those up to the end of its last full group of unrolled
 * iterations and of the group half as far in. */
static void schedule_sample(const scheduler *s, int64_t sample, int32_t start, int32_t end, int64_t *cycles)
{
    const design *d = s->design;
    int64_t floor_ps = 0, issue_ps = 0, last_ps = 0, passes = 0;
    for (int32_t i = start; i < end; i++)
        passes += s->nodes[i].kind == PASS;
    for (int32_t i = start; i < end; i++) {
        const node *n = &s->nodes[i];
        int64_t done_ps;
        if (n->kind == PASS) {
            done_ps = issue_ps + d->period_ps;
            if ((n->pass + 1) % d->unroll == 0) {
                int64_t groups = (n->pass + 1) / d->unroll, edge_ps = next_edge(d, larger(last_ps, done_ps));
                issue_ps = floor_ps = d->is_pipelined ? larger(floor_ps, done_ps) : edge_ps;
                cycles[1] = edge_ps / d->period_ps;
                if (groups == passes / d->unroll / 2)
                    cycles[2] = cycles[1];
            }
        } else if (n->kind == NESTED || n->kind == UNTRACED) {
            int64_t delay_ps = n->kind == UNTRACED ? d->untraced_ps : 0;
            done_ps = floor_ps = next_edge(d, larger(last_ps, floor_ps) + delay_ps);
        } else if (n->kind == LOAD || n->kind == STORE) {
            int64_t bank = sample << 40 | (int64_t)n->array << 16 | (n->element & (d->partitions - 1));
            int64_t cycle = take_port(s, bank, next_edge(d, inputs_ready(s, n, 0, floor_ps)) / d->period_ps);
            done_ps = cycle * d->period_ps + next_edge(d, d->delays_ps[n->kind]);
        } else {
            done_ps = is_deferred(s, i) ? 0 : reduce(s, i, floor_ps);
        }
        s->done_ps[i] = done_ps;
        last_ps = larger(last_ps, done_ps);
    }
    cycles[0] = larger(1, next_edge(d, last_ps) / d->period_ps);
}

/* Sample i has the nodes from `starts[i]` to `starts[i + 1]`, and gets three numbers in `cycles`.
 * Returns 0, or -1 if there is no memory. */
int32_t rs_schedule(const node *nodes, const int32_t *starts, int32_t samples, const design *d,
                    int64_t *cycles)
{
    uint64_t size = starts[samples], accesses = 0, slots = 2;
    for (uint64_t i = 0; i < size; i++)
        accesses += nodes[i].kind <= STORE;
    while (slots < 2 * accesses)
        slots *= 2;
    int64_t *times = malloc((2 * size + 2) * sizeof *times);
    scheduler s = {d, nodes, times, times + size, calloc(slots, sizeof(slot)), slots - 1};
    int32_t status = times && s.slots ? 0 : -1;
    for (int32_t i = 0; i < samples && status == 0; i++)
        schedule_sample(&s, i, starts[i], starts[i + 1], cycles + 3 * i);
    free(times);
    free(s.slots);
    return status;
}
