#include "links.h"

#include "translate.h"
#include "world.h"

/* How the latest node ends: perhaps a conditional jump, and then a plain one. */
static struct {
    uint8_t *branch_start, *jump_start, *end;
    uint32_t branch, jump; /* their links */
    RsCondition condition;
} ending;

/* Of the node that rs_prepare_node has started. */
static const RsDecoded *prepared;

uint32_t rs_emit_link(uint32_t from, RsCondition condition, RsExitKind kind, uint32_t completed,
                      uint64_t target)
{
    uint32_t number = ++rs_cache.link_count;
    uint8_t *trap = rs_new_trap(RS_TRAP_UNLINKED, number);
    rs_cache.links[number] = (RsLink){
        .target = target,
        .from = from,
        .jump_end = rs_code_address(rs_emit_movable_jump(&rs_cache.hot, condition, trap)),
        .trap = rs_code_address(trap),
        .kind = kind,
        .completed = completed,
    };
    return number;
}

void rs_emit_last_link(uint32_t from, RsExitKind kind, uint32_t completed, uint64_t target)
{
    ending.branch = 0;
    ending.jump_start = rs_cache.hot.next;
    ending.jump = rs_emit_link(from, RS_ALWAYS, kind, completed, target);
    ending.end = rs_cache.hot.next;
}

void rs_emit_branch(uint32_t from, RsCondition condition, uint64_t target, uint64_t next_address)
{
    uint32_t completed = rs_cache.nodes[from].block->instructions;
    ending.branch_start = rs_cache.hot.next;
    ending.condition = condition;
    uint32_t branch = rs_emit_link(from, condition, RS_TAKEN, completed, target);
    rs_emit_last_link(from, RS_NOT_TAKEN, completed, next_address);
    ending.branch = branch;
}

RsExit *rs_exit_of(RsLink *link)
{
    if (!link->exit)
        link->exit =
            rs_block_exit(rs_cache.nodes[link->from].block, link->completed, link->kind, link->target)->id;
    return rs_exits[link->exit];
}

bool rs_is_last_code(const uint8_t *end)
{
    return end == rs_cache.hot.next && rs_world_is_still();
}

/* Takes back the link's jump, if it can, so that its edge comes in that place. */
static bool fall_through(uint32_t link)
{
    if (!rs_is_last_code(ending.end) || (link != ending.jump && link != ending.branch))
        return false;
    rs_cache.hot.next = link == ending.jump ? ending.jump_start : ending.branch_start;
    if (link == ending.branch) {
        RsLink *other = &rs_cache.links[ending.jump];
        uint8_t *end = rs_emit_movable_jump(&rs_cache.hot, ending.condition ^ 1, rs_code_at(other->trap));
        other->jump_end = rs_code_address(end);
    }
    ending.end = NULL;
    return true;
}

uint32_t rs_prepare_node(uint64_t address, bool is_exact)
{
    uint32_t *known = rs_node_at(address, is_exact);
    if (*known)
        return *known;
    prepared = rs_decode_block(address);
    if (!prepared->count)
        return 0;
    rs_cache.nodes[++rs_cache.node_count] = (RsNode){
        .block = rs_block_intern(address, prepared->code, prepared->lengths, prepared->count),
        .is_exact = is_exact,
        .may_change = prepared->may_change,
    };
    rs_cache.tree_edges[rs_cache.node_count] = (RsTreeEdge){0};
    return *known = rs_cache.node_count;
}

uint32_t rs_node_for(uint64_t address, bool is_exact)
{
    uint32_t node = rs_prepare_node(address, is_exact);
    if (node && !rs_cache.nodes[node].code)
        rs_translate(node, prepared);
    return node;
}

const RsBlock *rs_block_at(uint64_t address)
{
    for (uint32_t is_exact = 0; is_exact < 2; is_exact++) {
        uint32_t node = *rs_node_at(address, is_exact);
        if (node)
            return rs_cache.nodes[node].block;
    }
    const RsDecoded *decoded = rs_decode_block(address);
    return decoded->count ? rs_block_intern(address, decoded->code, decoded->lengths, decoded->count) : NULL;
}

void rs_emit_edge(uint32_t from, const RsExit *exit, uint32_t to, RsFlagsPlace place)
{
    RsNode *node = &rs_cache.nodes[to];
    uint32_t depth = rs_cache.nodes[from].depth + exit->instructions;
    if (node->code || node->is_exact || node->may_change || depth > RS_MAX_DEPTH) {
        rs_emit_chord((RsChord){from, to, exit->id}, place);
    } else {
        rs_cache.tree_edges[to] = (RsTreeEdge){from, exit->id};
        node->depth = depth;
        rs_emit_restore_flags(&rs_cache.hot, place, place != RS_FLAGS_IN_PLACE && rs_node_needs_flags(node));
    }
    if (!node->code)
        rs_translate(to, prepared);
}

uint32_t rs_link(uint32_t number)
{
    RsLink *link = &rs_cache.links[number];
    bool is_exact = rs_cache.nodes[link->from].is_exact;
    if (link->is_linked)
        return rs_node_for(link->target, is_exact);
    uint32_t to = rs_prepare_node(link->target, is_exact);
    if (!to)
        return 0;
    RsNode *node = &rs_cache.nodes[to];
    if (node->may_change) {
        link->next_incoming = node->incoming;
        node->incoming = number;
        rs_cache.nodes[link->from].leads_to_changeable = true;
    }
    link->is_linked = true;
    bool keeps_jump = node->may_change || !fall_through(number);
    const uint8_t *start = rs_cache.hot.next;
    rs_emit_edge(link->from, rs_exit_of(link), to, RS_FLAGS_IN_PLACE);
    if (keeps_jump)
        rs_redirect(rs_code_at(link->jump_end), start);
    return to;
}

void rs_unlink_node(uint32_t number)
{
    RsNode *node = &rs_cache.nodes[number];
    uint32_t *known = rs_node_at(node->block->start, node->is_exact);
    if (*known == number)
        *known = 0;
    for (; node->incoming; node->incoming = rs_cache.links[node->incoming].next_incoming) {
        RsLink *link = &rs_cache.links[node->incoming];
        link->is_linked = false;
        rs_redirect(rs_code_at(link->jump_end), rs_code_at(link->trap));
    }
}
