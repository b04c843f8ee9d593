#include "units.h"

#include "clock.h"
#include "stubs.h"

enum { UNIT_INSTRUCTIONS = 64, READ_BYTES = UNIT_INSTRUCTIONS * 8 };

typedef struct {
    RsEmitter out;
    uint64_t start, time_ns;
    uint8_t bytes[READ_BYTES];
    size_t size_bytes;
    uint64_t address, last; /* of the next instruction, and of the one before */
    uint32_t instructions;
    bool has_advanced;
    uint8_t *test_end;     /* of the jump that is taken once the log is full */
    uint64_t test_address; /* where the program is then */
} Translation;

/* Whether it can be copied. */
static bool decode_next(const Translation *t, RsInstruction *instruction)
{
    size_t at = t->address - t->start;
    if (ZYAN_FAILED(rs_decode(instruction, t->address, t->bytes + at, t->size_bytes - at)) ||
        rs_unsupported_in(&instruction->info))
        return false;
    if (instruction->flow == RS_PAUSES)
        return instruction->info.mnemonic == ZYDIS_MNEMONIC_PAUSE;
    return instruction->flow != RS_CALLS_KERNEL && instruction->flow != RS_BRANCHES_ON_COUNT &&
           instruction->flow != RS_BEGINS_TRANSACTION;
}

static uint32_t end_run(Translation *t, RsRunEnding ending, uint64_t target)
{
    if (!t->has_advanced)
        rs_emit_advance(&t->out);
    t->has_advanced = true;
    RsRun run = {
        .first = t->start, .last = t->last, .target = target, .time_ns = t->time_ns, .ending = ending};
    return rs_cache_add_run(t->out.cache, run);
}

static void copy(Translation *t, const RsInstruction *instruction)
{
    if (!t->has_advanced && rs_hides_test(instruction)) {
        t->has_advanced = true;
        t->test_end = rs_emit_advance_and_test(&t->out);
        t->test_address = instruction->address;
    }
    rs_emit_instruction(&t->out, instruction);
}

/* Whether the unit goes on. */
static bool translate_next(Translation *t)
{
    RsEmitter *out = &t->out;
    RsInstruction instruction;
    if (t->instructions == UNIT_INSTRUCTIONS || !decode_next(t, &instruction)) {
        rs_emit_exit(out, RS_ALWAYS, end_run(t, RS_RUN_FALLS, t->address));
        return false;
    }
    uint64_t target = rs_branch_target(&instruction);
    t->last = t->address;
    t->address = rs_next_address(&instruction);
    t->instructions++;
    switch (instruction.flow) {
    case RS_BRANCHES:
        rs_emit_exit(out, instruction.info.opcode & 0xf, end_run(t, RS_RUN_BRANCHES, target));
        rs_emit_at(out, t->address);
        return true;
    case RS_JUMPS:
        rs_emit_exit(out, RS_ALWAYS, end_run(t, RS_RUN_BRANCHES, target));
        return false;
    case RS_CALLS:
        rs_emit_call(out, &instruction, end_run(t, RS_RUN_BRANCHES, target));
        return false;
    case RS_JUMPS_INDIRECTLY:
    case RS_CALLS_INDIRECTLY:
    case RS_RETURNS:
        rs_emit_indirect_branch(out, &instruction, end_run(t, RS_RUN_BRANCHES_INDIRECTLY, 0));
        return false;
    default:
        copy(t, &instruction);
        return true;
    }
}

/* It is never linked, and its run never counted. */
static void emit_exit_of_full_log(Translation *t)
{
    rs_redirect(t->test_end, t->out.cache->code.next);
    t->out.saved = 1 << RS_CURSOR;
    rs_emit_at(&t->out, t->test_address);
    uint32_t run = end_run(t, RS_RUN_FALLS, t->test_address);
    rs_emit_exit(&t->out, RS_ALWAYS, run);
    t->out.cache->runs[run].jump_end = 0;
}

typedef struct {
    const RsCache *cache;
    uint64_t start;
} Wanted;

static bool starts_at(uint32_t number, const void *key)
{
    const Wanted *wanted = key;
    return wanted->cache->units[number].start == wanted->start;
}

static uint32_t find(const RsCache *cache, uint64_t start)
{
    return rs_table_find(&cache->units_by_start, start, starts_at, &(Wanted){cache, start});
}

static bool leads_to(uint32_t run, const void *key)
{
    const Wanted *wanted = key;
    return wanted->cache->runs[run].target == wanted->start;
}

static uint32_t first_waiting_for(const RsCache *cache, uint64_t target)
{
    return rs_table_find(&cache->first_waiting, target, leads_to, &(Wanted){cache, target});
}

static void link_or_wait(RsCache *cache, uint32_t number)
{
    RsRun *run = &cache->runs[number];
    uint32_t unit = find(cache, run->target), first = unit ? 0 : first_waiting_for(cache, run->target);
    if (unit) {
        rs_link(cache, run, &cache->units[unit]);
    } else if (first) {
        run->next_waiting = cache->runs[first].next_waiting;
        cache->runs[first].next_waiting = number;
    } else {
        rs_table_add(&cache->first_waiting, run->target, number);
    }
}

/* Links its own exits, those from `first_run` on, and then the exits that lead to it. Returns its number. */
static uint32_t add_unit(RsCache *cache, RsUnit unit, uint32_t first_run)
{
    cache->units = rs_grow(cache->units, &cache->unit_capacity, cache->unit_count + 2, sizeof unit);
    cache->units[++cache->unit_count] = unit;
    rs_table_add(&cache->units_by_start, unit.start, cache->unit_count);
    for (uint32_t run = first_run; run <= cache->run_count; run++) {
        if (cache->runs[run].jump_end)
            link_or_wait(cache, run);
    }
    for (uint32_t run = first_waiting_for(cache, unit.start); run; run = cache->runs[run].next_waiting)
        rs_link(cache, &cache->runs[run], &unit);
    return cache->unit_count;
}

/* Returns its number, or 0. */
static uint32_t translate(RsTraced *process, uint64_t start)
{
    RsCache *cache = &process->cache;
    Translation t = {.start = start, .address = start, .time_ns = rs_now_ns()};
    t.size_bytes = rs_read_code(process, start, t.bytes, sizeof t.bytes);
    RsInstruction first;
    if (rs_cache_is_full(cache) || !decode_next(&t, &first))
        return 0;
    if (!rs_cache_offset(cache))
        rs_emit_trap(cache);
    uint32_t first_run = cache->run_count + 1;
    RsUnit unit = {.start = start};
    t.out = rs_emit_check(cache, &unit);
    while (translate_next(&t)) {
    }
    if (t.test_end)
        emit_exit_of_full_log(&t);
    return add_unit(cache, unit, first_run);
}

static void add_lookup(RsCache *cache, RsUnit *unit)
{
    if (unit->is_looked_up)
        return;
    unit->is_looked_up = true;
    uint8_t *code = cache->shared->code;
    uint32_t *first = &cache->shared->lookups[unit->start % RS_LOOKUPS];
    rs_redirect(code + unit->jump_end, code + cache->trap + *first);
    __atomic_store_n(first, unit->check - cache->trap, __ATOMIC_RELEASE);
}

void rs_link(RsCache *cache, const RsRun *run, RsUnit *unit)
{
    if (run->ending == RS_RUN_BRANCHES_INDIRECTLY)
        add_lookup(cache, unit);
    else
        rs_redirect(cache->shared->code + run->jump_end, cache->shared->code + unit->body);
}

RsUnit *rs_unit_at(RsTraced *process, uint64_t address)
{
    uint32_t number = find(&process->cache, address) ?: translate(process, address);
    return number ? &process->cache.units[number] : NULL;
}

bool rs_is_system_call(RsTraced *process, uint64_t address)
{
    uint8_t bytes[ZYDIS_MAX_INSTRUCTION_LENGTH];
    RsInstruction instruction;
    size_t size = rs_read_code(process, address, bytes, sizeof bytes);
    return ZYAN_SUCCESS(rs_decode(&instruction, address, bytes, size)) && instruction.flow == RS_CALLS_KERNEL;
}
