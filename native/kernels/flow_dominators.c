/* The dominators and natural loops of a graph whose entry is block 0.
 *
 * By Lengauer and Tarjan, "A Fast Algorithm for Finding Dominators in a Flowgraph" (1979), in its simple
 * form. Iterative algorithms take quadratic time where many blocks lead to one. */
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

#define NONE (-1)

/* A row of the result. `Dominance` in base/dominance.py says what the fields mean. */
struct block {
    int64_t dominator, rank, first, end, loop_around, is_header;
};

struct node {
    int64_t number; /* In the search's preorder, from 1; or 0. */
    int64_t tried;  /* How many of its successors the search has. */
    int64_t parent, ancestor, semi, label, bucket, next_in_bucket;
    int64_t outermost; /* Of the loops found so far, as a union-find forest. */
};

struct neighbours {
    const int64_t *offsets, *blocks;
};

struct work {
    struct neighbours successors, predecessors;
    struct block *blocks;
    struct node *nodes;
    int64_t reached, *preorder, *postorder, *stack;
};

static void search(struct work *w)
{
    int64_t finished = 0;
    w->nodes[0].number = w->reached = 1;
    for (int64_t at = 0; at != NONE;) {
        int64_t edge = w->successors.offsets[at] + w->nodes[at].tried++;
        if (edge == w->successors.offsets[at + 1]) {
            w->postorder[finished++] = at;
            at = w->nodes[at].parent;
        } else if (!w->nodes[w->successors.blocks[edge]].number) {
            w->nodes[w->successors.blocks[edge]].parent = at;
            at = w->preorder[w->reached++] = w->successors.blocks[edge];
            w->nodes[at].number = w->reached;
        }
    }
}

static int64_t semi_number(const struct work *w, int64_t block)
{
    return w->nodes[w->nodes[block].semi].number;
}

/* The linked ancestor with the least semidominator. Compresses the path. */
static int64_t lowest(struct work *w, int64_t block)
{
    struct node *nodes = w->nodes;
    int64_t depth = 0;
    for (int64_t at = block; nodes[at].ancestor != NONE && nodes[nodes[at].ancestor].ancestor != NONE;
         at = nodes[at].ancestor)
        w->stack[depth++] = at;
    while (depth--) {
        struct node *below = &nodes[w->stack[depth]], *above = &nodes[below->ancestor];
        if (semi_number(w, above->label) < semi_number(w, below->label))
            below->label = above->label;
        below->ancestor = above->ancestor;
    }
    return nodes[block].label;
}

static void find_dominators(struct work *w)
{
    struct node *nodes = w->nodes;
    for (int64_t place = w->reached - 1; place > 0; place--) {
        int64_t block = w->preorder[place], parent = nodes[block].parent;
        for (int64_t edge = w->predecessors.offsets[block]; edge < w->predecessors.offsets[block + 1];
             edge++) {
            int64_t found = lowest(w, w->predecessors.blocks[edge]);
            if (nodes[found].number && semi_number(w, found) < semi_number(w, block))
                nodes[block].semi = nodes[found].semi;
        }
        nodes[block].next_in_bucket = nodes[nodes[block].semi].bucket;
        nodes[nodes[block].semi].bucket = block;
        nodes[block].ancestor = parent;
        for (int64_t at = nodes[parent].bucket; at != NONE; at = nodes[at].next_in_bucket) {
            int64_t found = lowest(w, at);
            w->blocks[at].dominator = semi_number(w, found) < semi_number(w, at) ? found : parent;
        }
        nodes[parent].bucket = NONE;
    }
    for (int64_t place = 1; place < w->reached; place++) {
        struct block *block = &w->blocks[w->preorder[place]];
        if (block->dominator != nodes[w->preorder[place]].semi)
            block->dominator = w->blocks[block->dominator].dominator;
    }
}

/* At first `end` is the size of a subtree, and then where its next child's numbers start. */
static void number_tree(struct work *w)
{
    for (int64_t place = 0; place < w->reached; place++) {
        struct block *block = &w->blocks[w->postorder[place]];
        block->rank = w->reached - 1 - place;
        block->end++;
        if (block->dominator != NONE)
            w->blocks[block->dominator].end += block->end;
    }
    w->blocks[0].first = 0;
    w->blocks[0].end = 1;
    for (int64_t place = 1; place < w->reached; place++) {
        struct block *block = &w->blocks[w->preorder[place]], *upper = &w->blocks[block->dominator];
        block->first = upper->end;
        upper->end += block->end;
        block->end = block->first + 1;
    }
}

/* Walks back from the header's latches, over inner loops in one step. */
static void find_loop(struct work *w, int64_t header)
{
    struct node *nodes = w->nodes;
    struct block *head = &w->blocks[header];
    int64_t count = 1;
    w->stack[0] = header;
    while (count) {
        int64_t block = w->stack[--count];
        for (int64_t edge = w->predecessors.offsets[block]; edge < w->predecessors.offsets[block + 1];
             edge++) {
            int64_t at = w->predecessors.blocks[edge];
            if (w->blocks[at].first < head->first || w->blocks[at].first >= head->end)
                continue;
            head->is_header = true;
            while (nodes[at].outermost != at)
                at = nodes[at].outermost = nodes[nodes[at].outermost].outermost;
            if (at != header) {
                w->blocks[at].loop_around = nodes[at].outermost = header;
                w->stack[count++] = at;
            }
        }
    }
}

/* Each block's neighbours are listed from its offset. Returns 0, or -1 if memory runs out. */
int rs_dominance(int64_t size, const int64_t *successor_offsets, const int64_t *successors,
                 const int64_t *predecessor_offsets, const int64_t *predecessors, struct block *blocks)
{
    struct work w = {
        .successors = {successor_offsets, successors},
        .predecessors = {predecessor_offsets, predecessors},
        .blocks = blocks,
        .nodes = calloc((size_t)size, sizeof *w.nodes),
        .preorder = calloc((size_t)size, sizeof *w.preorder),
        .postorder = calloc((size_t)size, sizeof *w.postorder),
        .stack = calloc((size_t)size, sizeof *w.stack),
    };
    bool ok = w.nodes && w.preorder && w.postorder && w.stack;
    if (ok) {
        for (int64_t at = 0; at < size; at++) {
            blocks[at] = (struct block){.dominator = NONE, .rank = NONE, .first = NONE, .loop_around = NONE};
            w.nodes[at] = (struct node){
                .parent = NONE, .ancestor = NONE, .semi = at, .label = at, .bucket = NONE, .outermost = at};
        }
        search(&w);
        find_dominators(&w);
        number_tree(&w);
        for (int64_t place = 0; place < w.reached; place++)
            find_loop(&w, w.postorder[place]);
    }
    free(w.nodes);
    free(w.preorder);
    free(w.postorder);
    free(w.stack);
    return ok ? 0 : -1;
}
