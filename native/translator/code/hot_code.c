#include "hot_code.h"

#include "links.h"
#include "lookups.h"
#include "world.h"

/* A block takes about as long to translate as this many executions of it gain. */
enum { HOT_BLOCK = 1500, HOT_EDGE = 100 };

/* Of all blocks executed since the last review, this many per cent must be hot, since each way from old code
 * into new costs a chord more. And this many must be hot, but still in their first nodes. */
enum { LEAST_HOT_PERCENT = 95, LEAST_FRESH_PERCENT = 12 };

enum { LEAST_REVIEW_INSTRUCTIONS = 30000000, REVIEW_INSTRUCTIONS_PER_EDGE = 10000 };

enum { UNROLLED_INSTRUCTIONS = 64, MOST_COPIES = 4, JUMP_BYTES = 5 };

/* An exit of a new node. */
typedef struct {
    uint64_t heat;
    uint32_t from, exit;
} Edge;

typedef struct {
    uint64_t heat;
    uint32_t first_edge, edge_count; /* the heaviest first */
    uint32_t old_node;
} HotBlock;

static uint64_t *heats; /* by exit, since the last review */
static size_t heat_count;
static int64_t until_review = LEAST_REVIEW_INSTRUCTIONS;

/* During a review. Until its block has a node, an edge's `from` is the block. */
static Edge *edges, *heap;
static HotBlock *hot;
static size_t edge_count, heap_size, hot_count;

void rs_hot_code_note(const RsTally *tally)
{
    size_t known = heat_count;
    heats = rs_grow(heats, &heat_count, rs_exit_count + 1, sizeof *heats);
    if (heat_count > known)
        memset(heats + known, 0, (heat_count - known) * sizeof *heats);
    for (size_t i = 0; i < tally->size; i++)
        heats[tally->counts[i].exit] += RS_MAX((int64_t)tally->counts[i].count, 0);
}

static RsOwnBlock *own(uint32_t block)
{
    return (RsOwnBlock *)rs_blocks[block]->own;
}

static uint32_t *node_of(uint32_t block)
{
    return rs_node_at(rs_blocks[block]->start, rs_settings.has_memory_detail);
}

static int by_block_and_heat(const void *left, const void *right)
{
    const Edge *a = left, *b = right;
    if (a->from != b->from)
        return a->from < b->from ? -1 : 1;
    return a->heat != b->heat ? (a->heat > b->heat ? -1 : 1) : (int)a->exit - (int)b->exit;
}

static int by_heat(const void *left, const void *right)
{
    const HotBlock *a = left, *b = right;
    return a->heat != b->heat ? (a->heat > b->heat ? -1 : 1) : (int)a->first_edge - (int)b->first_edge;
}

/* Returns the executions of all blocks. */
static uint64_t gather_edges(void)
{
    static size_t capacity;
    uint64_t total = 0;
    edge_count = 0;
    for (uint32_t exit = 1; exit < heat_count; exit++) {
        uint64_t heat = heats[exit];
        heats[exit] = 0;
        if (heat < HOT_EDGE || !rs_exits[exit]->instructions) {
            total += heat < HOT_EDGE ? heat : 0;
            continue;
        }
        total += heat;
        edges = rs_grow(edges, &capacity, edge_count + 1, sizeof *edges);
        edges[edge_count++] = (Edge){heat, rs_exits[exit]->block->id, exit};
    }
    qsort(edges, edge_count, sizeof *edges, by_block_and_heat);
    return total;
}

/* Returns the executions of those that are still in their first nodes. */
static uint64_t gather_blocks(void)
{
    static size_t capacity;
    uint64_t fresh = 0;
    hot_count = 0;
    for (uint32_t first = 0, end; first < edge_count; first = end) {
        uint32_t block = edges[first].from;
        uint64_t heat = 0;
        for (end = first; end < edge_count && edges[end].from == block; end++)
            heat += edges[end].heat;
        uint32_t number = heat >= HOT_BLOCK ? *node_of(block) : 0;
        const RsNode *node = &rs_cache.nodes[number];
        if (!number || node->block->id != block || node->may_change)
            continue;
        fresh += node->is_hot ? 0 : heat;
        hot = rs_grow(hot, &capacity, hot_count + 1, sizeof *hot);
        hot[hot_count++] = (HotBlock){heat, first, end - first, number};
    }
    return fresh;
}

static void push(Edge edge)
{
    size_t at = heap_size++;
    for (; at && heap[(at - 1) / 2].heat < edge.heat; at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = edge;
}

static Edge pop(void)
{
    Edge heaviest = heap[0], last = heap[--heap_size];
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < heap_size; at = child) {
        child += child + 1 < heap_size && heap[child + 1].heat > heap[child].heat;
        if (heap[child].heat <= last.heat)
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    return heaviest;
}

/* Returns the node that it leads to, if that is new. */
static uint32_t make_edge(Edge edge)
{
    const RsExit *exit = rs_exits[edge.exit];
    const RsNode *from = &rs_cache.nodes[edge.from];
    uint32_t newest = rs_cache.node_count, to = 0;
    if (rs_cache_is_full())
        return 0;
    if (from->lookup && exit->kind != RS_FAULT)
        to = rs_lookup_add(edge.from, exit->target_address);
    for (uint32_t link = from->first_link; !to && link < from->first_link + from->link_count; link++) {
        if (rs_cache.links[link].kind == exit->kind && rs_cache.links[link].target == exit->target_address)
            to = rs_link(link);
    }
    return to > newest ? to : 0;
}

static const HotBlock *hot_block_of(uint32_t node)
{
    uint32_t rank = own(rs_cache.nodes[node].block->id)->hot_rank;
    return rank ? &hot[rank - 1] : NULL;
}

static Edge heaviest_edge(uint32_t node)
{
    Edge edge = edges[hot_block_of(node)->first_edge];
    edge.from = node;
    return edge;
}

/* All but the heaviest of a new node's edges wait their turn. */
static void take_up(uint32_t node)
{
    const HotBlock *block = hot_block_of(node);
    rs_cache.nodes[node].is_hot = true;
    for (uint32_t i = block->first_edge + 1; i < block->first_edge + block->edge_count; i++)
        push((Edge){edges[i].heat, node, edges[i].exit});
}

/* A counter can be added to only every few cycles, so a short loop is unrolled, to pass its chord less often.
 * Its nodes are those from `head` to `last`. Returns the last of their copies. */
static uint32_t unroll(uint32_t head, uint32_t last)
{
    uint32_t instructions = 0, end = last;
    double stays = 1;
    for (uint32_t node = head; node <= last; node++) {
        instructions += rs_cache.nodes[node].block->instructions;
        stays *= (double)heaviest_edge(node).heat / hot_block_of(node)->heat;
    }
    uint32_t copies = stays < 0.5 ? 1 : RS_MIN(UNROLLED_INSTRUCTIONS / instructions, MOST_COPIES);
    for (uint32_t copy = 1; copy < copies; copy++) {
        for (uint32_t node = head; node <= last; node++) {
            uint32_t block = rs_cache.nodes[node].block->id;
            *node_of(block) = 0;
            uint32_t twin = make_edge(heaviest_edge(end));
            *node_of(block) = node;
            if (!twin)
                return end;
            take_up(end = twin);
        }
    }
    return end;
}

/* Each node falls through by its heaviest edge. */
static void grow_chain(uint32_t first)
{
    for (uint32_t node = first; node && hot_block_of(node); node = make_edge(heaviest_edge(node))) {
        take_up(node);
        uint64_t target = rs_exits[heaviest_edge(node).exit]->target_address;
        uint32_t head = *rs_node_at(target, rs_settings.has_memory_detail);
        if (head >= first && !rs_settings.has_memory_detail)
            node = unroll(head, node);
    }
}

/* The jump replaces the old node's start, so nothing else may lead into those bytes, or change them. */
static void forward(uint32_t old, uint32_t new)
{
    const RsNode *node = &rs_cache.nodes[old];
    if (!new || rs_cache_is_full() || node[1].code - node->code < JUMP_BYTES || node->leads_to_changeable)
        return;
    const uint8_t *chord = rs_cache.hot.next;
    rs_emit_chord((RsChord){old, new, 0}, RS_FLAGS_IN_PLACE);
    rs_emit_jump(&(RsCode){node->code}, RS_ALWAYS, chord);
}

static uint32_t block_of(const HotBlock *block)
{
    return edges[block->first_edge].from;
}

static void translate_again(void)
{
    static size_t capacity;
    heap = rs_grow(heap, &capacity, MOST_COPIES * edge_count, sizeof *heap);
    qsort(hot, hot_count, sizeof *hot, by_heat);
    rs_cache.generation++;
    for (size_t i = 0; i < hot_count; i++) {
        own(block_of(&hot[i]))->hot_rank = i + 1;
        *node_of(block_of(&hot[i])) = 0;
    }
    for (size_t i = 0; i < hot_count; i++) {
        uint32_t block = block_of(&hot[i]);
        if (!*node_of(block) && !rs_cache_is_full())
            grow_chain(rs_node_for(rs_blocks[block]->start, rs_settings.has_memory_detail));
        while (heap_size)
            grow_chain(make_edge(pop()));
    }
    for (size_t i = 0; i < hot_count; i++) {
        own(block_of(&hot[i]))->hot_rank = 0;
        forward(hot[i].old_node, *node_of(block_of(&hot[i])));
    }
}

void rs_hot_code_review(RsThread *thread, int64_t instructions)
{
    if ((until_review -= instructions) > 0)
        return;
    until_review = RS_NEVER;
    rs_stream_collect(&thread->stream);
    uint64_t total = gather_edges(), fresh = gather_blocks(), covered = 0;
    for (size_t i = 0; i < hot_count; i++)
        covered += hot[i].heat;
    if (100 * covered > LEAST_HOT_PERCENT * total && 100 * fresh > LEAST_FRESH_PERCENT * total) {
        uint32_t generation = rs_cache.generation;
        rs_world_stop();
        /* Another thread may have flushed the cache meanwhile. */
        if (generation == rs_cache.generation)
            translate_again();
    }
    until_review = LEAST_REVIEW_INSTRUCTIONS + REVIEW_INSTRUCTIONS_PER_EDGE * edge_count;
}
