#include "lookups.h"

#include "links.h"

/* A table is kept sparse, since a second test in one slot costs a branch that is hard to predict. */
enum { FIRST_BITS = 3, MORE_BITS = 2, MOST_BITS = 19, SLOTS_PER_TEST = 4 };
#define HASH_FACTOR 0x9e3779b1U

typedef struct Test {
    uint64_t target;
    uint8_t *code, *miss_end; /* of the jump that it takes for any other target */
    struct Test *older, *next_in_slot;
} Test;

typedef struct {
    RsExitKind kind;
    uint32_t bits, count; /* of its table, and of the tests in that */
    uint8_t *trap, *jump_start;
    uint8_t *miss_end; /* of the jump that leads to the table, or to the trap while there is none */
    bool has_first_test;
    uint64_t first_target;
    const uint8_t **slots;
    Test **tests, *newest;
} Lookup;

static Lookup *lookup_of(uint32_t node)
{
    return (Lookup *)rs_code_at(rs_cache.nodes[node].lookup);
}

void rs_emit_lookup(uint32_t node, RsExitKind kind)
{
    RsCode *code = &rs_cache.hot;
    rs_emit_save_flags(code);
    rs_emit_store_32(code, RS_IN_THREAD(saved_flags), RS_RAX);
    Lookup *lookup = rs_cache_data(sizeof *lookup);
    *lookup = (Lookup){.kind = kind, .trap = rs_new_trap(RS_TRAP_NEW_TARGET, node), .jump_start = code->next};
    lookup->miss_end = rs_emit_movable_jump(code, RS_ALWAYS, lookup->trap);
    rs_cache.nodes[node].lookup = rs_code_address((uint8_t *)lookup);
}

RsExit *rs_lookup_exit(uint32_t node, uint64_t target)
{
    RsBlock *block = rs_cache.nodes[node].block;
    return rs_block_exit(block, block->instructions, lookup_of(node)->kind, target);
}

/* Returns the end of its jump for any other target. */
static uint8_t *emit_test(uint32_t from, uint64_t target, uint32_t to, RsFlagsPlace place)
{
    RsCode *code = &rs_cache.hot;
    if (rs_fits_32_bits(target)) {
        rs_emit_compare_constant(code, RS_RCX, target);
    } else {
        uint64_t *constant = rs_cache_data(sizeof *constant);
        *constant = target;
        rs_emit_compare(code, RS_RCX, rs_at_fixed(constant));
    }
    uint8_t *miss_end = rs_emit_movable_jump(code, RS_IF_NOT_EQUAL, lookup_of(from)->trap);
    rs_emit_load(code, RS_RCX, RS_IN_THREAD(spills[RS_BORROWED]));
    const RsExit *exit = rs_lookup_exit(from, target);
    if (rs_cache.nodes[to].may_change) {
        /* Only a link can be undone. */
        rs_emit_restore_flags(code, place, true);
        rs_link(rs_emit_link(from, RS_ALWAYS, exit->kind, exit->instructions, target));
    } else {
        rs_emit_edge(from, exit, to, place);
    }
    return miss_end;
}

static uint32_t slot_of(const Lookup *lookup, uint64_t target)
{
    return (uint32_t)target * HASH_FACTOR >> (32 - lookup->bits);
}

/* A thread that still uses an older table may miss a test, and then only leaves once more. */
static void put_in_front(Lookup *lookup, Test *test)
{
    uint32_t slot = slot_of(lookup, test->target);
    rs_redirect(test->miss_end, lookup->slots[slot]);
    test->next_in_slot = lookup->tests[slot];
    lookup->tests[slot] = test;
    __atomic_store_n(&lookup->slots[slot], test->code, __ATOMIC_RELEASE);
}

/* The targets that came first tend to be the commonest. */
static void put_behind(Lookup *lookup, Test *test)
{
    Test *last = lookup->tests[slot_of(lookup, test->target)];
    if (!last) {
        put_in_front(lookup, test);
        return;
    }
    while (last->next_in_slot)
        last = last->next_in_slot;
    last->next_in_slot = test;
    rs_redirect(last->miss_end, test->code);
}

static void grow_table(Lookup *lookup)
{
    lookup->bits = lookup->bits ? lookup->bits + MORE_BITS : FIRST_BITS;
    size_t size = (size_t)1 << lookup->bits;
    lookup->slots = rs_cache_data(size * sizeof *lookup->slots);
    lookup->tests = rs_cache_data(size * sizeof *lookup->tests);
    for (size_t slot = 0; slot < size; slot++) {
        lookup->slots[slot] = lookup->trap;
        lookup->tests[slot] = NULL;
    }
    for (Test *test = lookup->newest; test; test = test->older)
        put_in_front(lookup, test);

    RsCode *code = &rs_cache.hot;
    const uint8_t *start = code->next;
    rs_emit_multiply_32(code, RS_RAX, RS_RCX, HASH_FACTOR);
    rs_emit_shift_right_32(code, RS_RAX, 32 - lookup->bits);
    rs_emit_jump_through(code, rs_at_sum(RS_NO_REGISTER, RS_RAX, sizeof(void *), (uint64_t)lookup->slots));
    rs_redirect(lookup->miss_end, start);
}

static bool has_test(const Lookup *lookup, uint64_t target)
{
    const Test *test = lookup->bits ? lookup->tests[slot_of(lookup, target)] : NULL;
    while (test && test->target != target)
        test = test->next_in_slot;
    return test || (lookup->has_first_test && lookup->first_target == target);
}

static void add_first_test(Lookup *lookup, uint32_t from, uint64_t target, uint32_t to)
{
    uint8_t *jump_end = rs_is_last_code(lookup->miss_end) ? NULL : lookup->miss_end;
    if (!jump_end)
        rs_cache.hot.next = lookup->jump_start;
    const uint8_t *start = rs_cache.hot.next;
    lookup->has_first_test = true;
    lookup->first_target = target;
    lookup->miss_end = emit_test(from, target, to, RS_FLAGS_IN_AX);
    if (jump_end)
        rs_redirect(jump_end, start);
}

static void add_hashed_test(Lookup *lookup, uint32_t from, uint64_t target, uint32_t to)
{
    if (++lookup->count * SLOTS_PER_TEST > 1U << lookup->bits && lookup->bits + MORE_BITS <= MOST_BITS)
        grow_table(lookup);
    Test *test = rs_cache_data(sizeof *test);
    *test = (Test){.target = target, .code = rs_cache.hot.next, .older = lookup->newest};
    test->miss_end = emit_test(from, target, to, RS_FLAGS_IN_THREAD);
    lookup->newest = test;
    put_behind(lookup, test);
}

uint32_t rs_lookup_add(uint32_t node, uint64_t target)
{
    Lookup *lookup = lookup_of(node);
    bool is_exact = rs_cache.nodes[node].is_exact;
    if (has_test(lookup, target))
        return rs_node_for(target, is_exact);
    uint32_t to = rs_prepare_node(target, is_exact);
    if (to && lookup->has_first_test)
        add_hashed_test(lookup, node, target, to);
    else if (to)
        add_first_test(lookup, node, target, to);
    return to;
}
