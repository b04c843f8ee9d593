#include "assists.h"

#include "processor.h"

#include <x86intrin.h>

enum { CARRY_FLAG = 1, STATUS_FLAGS = 0x8d5 };

typedef struct {
    RsAssist *assist;
    const void *detail;
    const uint8_t *resume;
} Call;

typedef struct {
    RsRegister destination;
    uint32_t bits;
} Draw;

/* A call's number is its place in the cache, in words. */
void rs_emit_call(RsAssist *assist, const void *detail)
{
    Call *call = rs_cache_data(sizeof *call);
    rs_emit_trap(&rs_cache.hot, RS_TRAP_ASSIST, (uint64_t)call / sizeof(uint64_t));
    *call = (Call){assist, detail, rs_cache.hot.next};
}

void rs_assist(RsThread *thread, uint32_t number)
{
    const Call *call = (const Call *)(number * sizeof(uint64_t));
    call->assist(thread, call->detail);
    thread->resume = (uint64_t)call->resume;
}

static void give_pair(RsThread *thread, uint64_t value)
{
    thread->registers[RS_RAX] = (uint32_t)value;
    thread->registers[RS_RDX] = value >> 32;
}

static void answer_cpuid(RsThread *thread, const void *detail)
{
    RsCpuid answer = rs_shown_cpuid(thread->registers[RS_RAX], thread->registers[RS_RCX]);
    thread->registers[RS_RAX] = answer.eax;
    thread->registers[RS_RBX] = answer.ebx;
    thread->registers[RS_RCX] = answer.ecx;
    thread->registers[RS_RDX] = answer.edx;
}

static void answer_xgetbv(RsThread *thread, const void *detail)
{
    give_pair(thread, rs_shown_features());
}

static void read_cycle_counter(RsThread *thread, const void *detail)
{
    uint64_t count = __rdtsc();
    rs_chance_pass(RS_CYCLE_COUNTS, &count, sizeof count);
    give_pair(thread, count);
}

/* The cutter takes 32 bits at a time, with the carry flag above them. */
static uint64_t random_half(void)
{
    uint64_t word = 0;
    RS_KERNEL(getrandom, &word, sizeof(uint32_t));
    word |= UINT64_C(1) << 32;
    rs_chance_pass(RS_RANDOM_WORDS, &word, sizeof word);
    return (uint32_t)word;
}

static void draw_random(RsThread *thread, const void *detail)
{
    const Draw *draw = detail;
    uint64_t value = random_half(), *destination = &thread->registers[draw->destination];
    if (draw->bits == 64)
        value |= random_half() << 32;
    *destination = draw->bits == 16 ? (*destination & ~(uint64_t)UINT16_MAX) | (uint16_t)value : value;
    thread->flags = (thread->flags & ~(uint64_t)STATUS_FLAGS) | CARRY_FLAG;
}

static void emit_draw(const RsInstruction *instruction)
{
    RsOperands operands;
    rs_decode_operands(instruction, &operands);
    Draw *draw = rs_cache_data(sizeof *draw);
    *draw = (Draw){rs_register_of(operands.each[0].reg.value), operands.each[0].size};
    rs_emit_call(draw_random, draw);
}

bool rs_emit_assist(const RsInstruction *instruction)
{
    switch (instruction->info.mnemonic) {
    case ZYDIS_MNEMONIC_CPUID:
    case ZYDIS_MNEMONIC_XGETBV:
        if (rs_shows_host())
            return false;
        rs_emit_call(instruction->info.mnemonic == ZYDIS_MNEMONIC_CPUID ? answer_cpuid : answer_xgetbv, NULL);
        return true;
    case ZYDIS_MNEMONIC_RDTSC:
        rs_emit_call(read_cycle_counter, NULL);
        return true;
    case ZYDIS_MNEMONIC_RDRAND:
    case ZYDIS_MNEMONIC_RDSEED:
        emit_draw(instruction);
        return true;
    default:
        return false;
    }
}
