#include "emit.h"

/* Named as in Intel's manual: RM is a register from memory, MR the reverse, MI memory and a constant. */
enum {
    ADD_AL_I8 = 0x04,
    SYSCALL = 0x05, /* after TWO_BYTE */
    TWO_BYTE = 0x0f,
    RDTSC = 0x31, /* after TWO_BYTE */
    CMP_RM = 0x3b,
    REX = 0x40,
    POP_R = 0x58,
    OPERAND_SIZE = 0x66,
    ADDRESS_SIZE = 0x67,
    PUSH_I32 = 0x68,
    IMUL_RMI32 = 0x69,
    ARITHMETIC_M8_I8 = 0x80,
    JCC_REL32 = 0x80, /* after TWO_BYTE */
    ARITHMETIC_MI32 = 0x81,
    ARITHMETIC_MI8 = 0x83,
    MOV_MR = 0x89,
    MOV_RM = 0x8b,
    LEA = 0x8d,
    SETO = 0x90, /* after TWO_BYTE */
    SAHF = 0x9e,
    LAHF = 0x9f,
    MOVZX_RM16 = 0xb7, /* after TWO_BYTE */
    MOV_RI = 0xb8,
    SHIFT_MI8 = 0xc1,
    MOV_M8_I8 = 0xc6,
    MOV_MI32 = 0xc7,
    JMP_REL32 = 0xe9,
    JMP_REL8 = 0xeb,
    INDIRECT = 0xff,
};

/* What stands in the place of a register in some of those. */
enum { ADD = 0, INC = 0, CMP = 7, SHR = 5, JMP = 4, PUSH = 6 };

enum { NARROW = 0, WIDE = 8 }; /* REX.W */
enum { NO_DISPLACEMENT = 0x00, DISPLACEMENT_8 = 0x40, DISPLACEMENT_32 = 0x80, DIRECT = 0xc0 };
enum { HAS_SIB = 4, NO_INDEX = 4, NO_BASE = 5, LINE_BYTES = 64 };

void rs_emit_bytes(RsCode *code, const uint8_t *bytes, size_t size)
{
    memcpy(code->next, bytes, size);
    code->next += size;
}

static void put_8(RsCode *code, uint8_t value)
{
    *code->next++ = value;
}

static void put_32(RsCode *code, uint32_t value)
{
    rs_emit_bytes(code, (const uint8_t *)&value, sizeof value);
}

/* RS_NO_REGISTER sets no bit. */
static void put_rex(RsCode *code, uint8_t width, uint8_t reg, uint8_t index, uint8_t base)
{
    uint8_t bits = width | (reg & 8) >> 1 | (index & 8) >> 2 | (base & 8) >> 3;
    if (bits)
        put_8(code, REX | bits);
}

static void with_register(RsCode *code, uint8_t width, uint16_t opcode, uint8_t reg, RsRegister operand)
{
    put_rex(code, width, reg, 0, operand);
    if (opcode >> 8)
        put_8(code, opcode >> 8);
    put_8(code, opcode);
    put_8(code, DIRECT | (reg & 7) << 3 | (operand & 7));
}

static void with_memory(RsCode *code, uint8_t width, uint8_t opcode, uint8_t reg, RsAddress at)
{
    if (at.segment)
        put_8(code, at.segment);
    if (at.has_32_bits)
        put_8(code, ADDRESS_SIZE);
    put_rex(code, width, reg, at.index, at.base);
    put_8(code, opcode);

    bool has_base = at.base != RS_NO_REGISTER, has_index = at.index != RS_NO_REGISTER;
    uint8_t base = has_base ? at.base & 7 : NO_BASE, mode = DISPLACEMENT_32;
    if (!has_base || (!at.displacement && base != NO_BASE))
        mode = NO_DISPLACEMENT;
    else if (at.displacement == (int8_t)at.displacement)
        mode = DISPLACEMENT_8;
    bool needs_sib = has_index || !has_base || base == HAS_SIB;
    put_8(code, mode | (reg & 7) << 3 | (needs_sib ? HAS_SIB : base));
    if (needs_sib)
        put_8(code, (has_index ? __builtin_ctz(at.scale) << 6 | (at.index & 7) << 3 : NO_INDEX << 3) | base);
    if (mode == DISPLACEMENT_8)
        put_8(code, at.displacement);
    else if (mode == DISPLACEMENT_32 || !has_base)
        put_32(code, at.displacement);
}

void rs_emit_move(RsCode *code, RsRegister to, RsRegister from)
{
    with_register(code, WIDE, MOV_RM, to, from);
}

void rs_emit_constant(RsCode *code, RsRegister to, uint64_t value)
{
    put_rex(code, value >> 32 ? WIDE : NARROW, 0, 0, to);
    put_8(code, MOV_RI | (to & 7));
    put_32(code, value);
    if (value >> 32)
        put_32(code, value >> 32);
}

void rs_emit_load(RsCode *code, RsRegister to, RsAddress from)
{
    with_memory(code, WIDE, MOV_RM, to, from);
}

void rs_emit_load_32(RsCode *code, RsRegister to, RsAddress from)
{
    with_memory(code, NARROW, MOV_RM, to, from);
}

void rs_emit_move_16(RsCode *code, RsRegister to, RsRegister from)
{
    with_register(code, NARROW, TWO_BYTE << 8 | MOVZX_RM16, to, from);
}

void rs_emit_load_address_16(RsCode *code, RsRegister to, RsAddress of)
{
    put_8(code, OPERAND_SIZE);
    with_memory(code, NARROW, LEA, to, of);
}

void rs_emit_load_address(RsCode *code, RsRegister to, RsAddress of)
{
    with_memory(code, WIDE, LEA, to, of);
}

void rs_emit_store(RsCode *code, RsAddress to, RsRegister from)
{
    with_memory(code, WIDE, MOV_MR, from, to);
}

void rs_emit_store_32(RsCode *code, RsAddress to, RsRegister from)
{
    with_memory(code, NARROW, MOV_MR, from, to);
}

void rs_emit_store_constant_32(RsCode *code, RsAddress to, uint32_t value)
{
    with_memory(code, NARROW, MOV_MI32, 0, to);
    put_32(code, value);
}

void rs_emit_store_constant_8(RsCode *code, RsAddress to, uint8_t value)
{
    with_memory(code, NARROW, MOV_M8_I8, 0, to);
    put_8(code, value);
}

uint8_t *rs_emit_push_relative(RsCode *code)
{
    put_8(code, INDIRECT);
    put_8(code, NO_DISPLACEMENT | PUSH << 3 | NO_BASE);
    put_32(code, 0);
    return code->next;
}

void rs_emit_push_constant(RsCode *code, int32_t value)
{
    put_8(code, PUSH_I32);
    put_32(code, value);
}

void rs_emit_push_memory(RsCode *code, RsAddress from)
{
    with_memory(code, NARROW, INDIRECT, PUSH, from);
}

void rs_emit_pop(RsCode *code, RsRegister to)
{
    put_rex(code, NARROW, 0, 0, to);
    put_8(code, POP_R | (to & 7));
}

void rs_emit_read_clock(RsCode *code)
{
    put_8(code, TWO_BYTE);
    put_8(code, RDTSC);
}

void rs_emit_system_call(RsCode *code)
{
    put_8(code, TWO_BYTE);
    put_8(code, SYSCALL);
}

/* lahf takes all but the overflow flag, which goes to al. */
void rs_emit_flags_to_ax(RsCode *code)
{
    put_8(code, LAHF);
    with_register(code, NARROW, TWO_BYTE << 8 | SETO, 0, RS_RAX);
}

/* Adding 127 to al overflows if that is 1. */
void rs_emit_flags_from_ax(RsCode *code)
{
    put_8(code, ADD_AL_I8);
    put_8(code, INT8_MAX);
    put_8(code, SAHF);
}

static void arithmetic_32(RsCode *code, uint8_t operation, RsAddress operand, int32_t value)
{
    bool is_short = value == (int8_t)value;
    with_memory(code, NARROW, is_short ? ARITHMETIC_MI8 : ARITHMETIC_MI32, operation, operand);
    if (is_short)
        put_8(code, value);
    else
        put_32(code, value);
}

void rs_emit_add_32(RsCode *code, RsAddress to, int32_t amount)
{
    arithmetic_32(code, ADD, to, amount);
}

void rs_emit_increment_16(RsCode *code, RsRegister value)
{
    put_8(code, OPERAND_SIZE);
    with_register(code, NARROW, INDIRECT, INC, value);
}

void rs_emit_compare(RsCode *code, RsRegister left, RsAddress right)
{
    with_memory(code, WIDE, CMP_RM, left, right);
}

void rs_emit_compare_constant(RsCode *code, RsRegister left, int32_t right)
{
    with_register(code, WIDE, ARITHMETIC_MI32, CMP, left);
    put_32(code, right);
}

void rs_emit_compare_memory_32(RsCode *code, RsAddress left, int32_t right)
{
    arithmetic_32(code, CMP, left, right);
}

void rs_emit_compare_memory_8(RsCode *code, RsAddress left, uint8_t right)
{
    with_memory(code, NARROW, ARITHMETIC_M8_I8, CMP, left);
    put_8(code, right);
}

void rs_emit_multiply_32(RsCode *code, RsRegister to, RsRegister from, uint32_t factor)
{
    with_register(code, NARROW, IMUL_RMI32, to, from);
    put_32(code, factor);
}

void rs_emit_shift_right_32(RsCode *code, RsRegister value, uint8_t bits)
{
    with_register(code, NARROW, SHIFT_MI8, SHR, value);
    put_8(code, bits);
}

void rs_emit_jump(RsCode *code, RsCondition condition, const uint8_t *target)
{
    if (condition != RS_ALWAYS)
        put_8(code, TWO_BYTE);
    put_8(code, condition == RS_ALWAYS ? JMP_REL32 : JCC_REL32 | condition);
    put_32(code, target - (code->next + sizeof(int32_t)));
}

void rs_emit_jump_through(RsCode *code, RsAddress pointer)
{
    with_memory(code, NARROW, INDIRECT, JMP, pointer);
}

void rs_emit_jump_to(RsCode *code, RsRegister target)
{
    with_register(code, NARROW, INDIRECT, JMP, target);
}

/* A store within one cache line is atomic. */
uint8_t *rs_emit_movable_jump(RsCode *code, RsCondition condition, const uint8_t *target)
{
    static const uint8_t nops[][3] = {{0}, {0x90}, {0x66, 0x90}, {0x0f, 0x1f, 0x00}};
    uint64_t distance_at = (uint64_t)code->next + (condition == RS_ALWAYS ? 1 : 2);
    uint64_t room_bytes = -distance_at % LINE_BYTES;
    if (room_bytes < sizeof(int32_t))
        rs_emit_bytes(code, nops[room_bytes], room_bytes);
    rs_emit_jump(code, condition, target);
    return code->next;
}

void rs_redirect(uint8_t *jump_end, const uint8_t *target)
{
    __atomic_store_n((int32_t *)jump_end - 1, target - jump_end, __ATOMIC_RELEASE);
}

uint8_t *rs_emit_skip(RsCode *code)
{
    return rs_emit_skip_by_count(code, JMP_REL8, false);
}

uint8_t *rs_emit_skip_by_count(RsCode *code, uint8_t opcode, bool has_32_bits)
{
    if (has_32_bits)
        put_8(code, ADDRESS_SIZE);
    put_8(code, opcode);
    put_8(code, 0);
    return code->next;
}

void rs_land(RsCode *code, uint8_t *skip_end)
{
    skip_end[-1] = code->next - skip_end;
}
