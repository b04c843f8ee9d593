#include "probes.h"

#include "decode.h"

enum { FLAGS_OF_LAHF = 0xd5, OVERFLOW_FLAG = 0x800 };

void rs_emit_save_flags(RsCode *code)
{
    rs_emit_store(code, RS_IN_THREAD(spills[RS_SPILLED_RAX]), RS_RAX);
    rs_emit_flags_to_ax(code);
}

void rs_emit_restore_flags(RsCode *code, RsFlagsPlace place, bool are_live)
{
    if (place == RS_FLAGS_IN_PLACE)
        return;
    if (are_live && place == RS_FLAGS_IN_THREAD)
        rs_emit_load_32(code, RS_RAX, RS_IN_THREAD(saved_flags));
    if (are_live)
        rs_emit_flags_from_ax(code);
    rs_emit_load(code, RS_RAX, RS_IN_THREAD(spills[RS_SPILLED_RAX]));
}

void rs_restore_flags(RsThread *thread)
{
    thread->flags &= ~(uint64_t)(FLAGS_OF_LAHF | OVERFLOW_FLAG);
    thread->flags |=
        (thread->saved_flags >> 8 & FLAGS_OF_LAHF) | (thread->saved_flags & 1 ? OVERFLOW_FLAG : 0);
    thread->registers[RS_RAX] = thread->spills[RS_SPILLED_RAX];
}

bool rs_node_needs_flags(RsNode *node)
{
    if (node->flags == RS_UNKNOWN)
        node->flags = node->may_change || rs_flags_are_live(node->block->start) ? RS_LIVE : RS_DEAD;
    return node->flags == RS_LIVE;
}

/* All chords to a node share it. If the node needs the flags, they come in ax. */
static const uint8_t *spent_trap(uint32_t number)
{
    RsNode *node = &rs_cache.nodes[number];
    if (!node->spent_trap) {
        node->spent_trap = rs_code_address(rs_cache.cold.next);
        if (rs_node_needs_flags(node))
            rs_emit_restore_flags(&rs_cache.cold, RS_FLAGS_IN_AX, true);
        rs_emit_trap(&rs_cache.cold, RS_TRAP_SPENT, number);
    }
    return rs_code_at(node->spent_trap);
}

/* A chord pays for its own block and the tree edges before it, less those by which its node is reached for
 * free (Ball, TOPLAS 1994). So a thread has executed what it has paid for, plus the depth of its node.
 * Returns whether the flags now tell if the thread must leave. Every cycle has such a chord. */
static bool pay(RsCode *code, RsChord chord)
{
    int32_t completed = chord.exit ? rs_exits[chord.exit]->instructions : 0;
    int32_t price = rs_cache.nodes[chord.from].depth + completed - rs_cache.nodes[chord.to].depth;
    if (price)
        rs_emit_add_32(code, RS_IN_THREAD(budget), -price);
    if (chord.from != chord.to || completed)
        return price > 0;
    rs_emit_add_32(code, RS_IN_THREAD(repeats_left), -1);
    return true;
}

void rs_emit_chord(RsChord chord, RsFlagsPlace place)
{
    RsCode *code = &rs_cache.hot;
    RsNode *to = &rs_cache.nodes[chord.to];
    bool keeps_flags = rs_node_needs_flags(to);
    if (!keeps_flags)
        rs_emit_restore_flags(code, place, false);
    else if (place == RS_FLAGS_IN_PLACE)
        rs_emit_save_flags(code);
    else if (place == RS_FLAGS_IN_THREAD)
        rs_emit_load_32(code, RS_RAX, RS_IN_THREAD(saved_flags));

    rs_cache.chords[++rs_cache.chord_count] = chord;
    rs_emit_add_32(code, RS_IN_THREAD(chord_counts[rs_cache.chord_count]), 1);
    bool may_leave = pay(code, chord);
    if (may_leave && to->code && !keeps_flags) {
        rs_emit_jump(code, RS_IF_GREATER, to->code);
        rs_emit_jump(code, RS_ALWAYS, spent_trap(chord.to));
        return;
    }
    if (may_leave)
        rs_emit_jump(code, RS_IF_AT_MOST, spent_trap(chord.to));
    if (keeps_flags)
        rs_emit_restore_flags(code, RS_FLAGS_IN_AX, true);
    if (to->code)
        rs_emit_jump(code, RS_ALWAYS, to->code);
}

void rs_emit_count_repeats(const RsExit *exit)
{
    RsCode *code = &rs_cache.hot;
    rs_emit_store(code, RS_IN_THREAD(spills[RS_SPILLED_RAX]), RS_RAX);
    rs_emit_load(code, RS_RAX, RS_IN_THREAD(exit_counts[exit->id]));
    rs_emit_load_address(code, RS_RAX, rs_at_sum(RS_RAX, RS_RCX, 1, 0));
    rs_emit_store(code, RS_IN_THREAD(exit_counts[exit->id]), RS_RAX);
    rs_emit_store_constant_8(code, RS_IN_THREAD(touched_exits[exit->id / RS_EXIT_GROUP]), 1);
    rs_emit_load(code, RS_RAX, RS_IN_THREAD(spills[RS_SPILLED_RAX]));
}
