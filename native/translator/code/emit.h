/* Builders of the x86-64 instructions that the translator adds. Operands are of 64 bits unless a name says
 * otherwise, and the destination comes first. */
#ifndef RS_EMIT_H
#define RS_EMIT_H

#include "translator.h"

typedef struct {
    uint8_t *next;
} RsCode;

/* The prefixes that select them. */
typedef enum { RS_NO_SEGMENT = 0, RS_FS = 0x64, RS_GS = 0x65 } RsSegmentPrefix;

/* segment + base + index * scale + displacement */
typedef struct {
    uint8_t segment, base, index, scale;
    bool has_32_bits;
    int32_t displacement;
} RsAddress;

/* Any of the processor's sixteen will do. The lowest bit negates one. */
typedef enum {
    RS_IF_EQUAL = 4,
    RS_IF_NOT_EQUAL = 5,
    RS_IF_NEGATIVE = 8,
    RS_IF_AT_MOST = 14,
    RS_IF_GREATER = 15,
    RS_ALWAYS
} RsCondition;

static inline RsAddress rs_at(RsRegister base, int32_t displacement)
{
    return (RsAddress){.base = base, .index = RS_NO_REGISTER, .displacement = displacement};
}

/* For the recorder, whose cache lies below 2 GiB. */
static inline RsAddress rs_at_fixed(const void *address)
{
    return rs_at(RS_NO_REGISTER, (uint64_t)address);
}

static inline RsAddress rs_at_sum(RsRegister base, RsRegister index, uint8_t scale, int32_t displacement)
{
    return (RsAddress){.base = base, .index = index, .scale = scale, .displacement = displacement};
}

static inline RsAddress rs_at_gs(size_t offset)
{
    return (RsAddress){
        .segment = RS_GS, .base = RS_NO_REGISTER, .index = RS_NO_REGISTER, .displacement = offset};
}

static inline bool rs_fits_32_bits(int64_t value)
{
    return value == (int32_t)value;
}

void rs_emit_bytes(RsCode *code, const uint8_t *bytes, size_t size);

/* These leave the flags alone. */
void rs_emit_move(RsCode *code, RsRegister to, RsRegister from);
void rs_emit_constant(RsCode *code, RsRegister to, uint64_t value);
void rs_emit_load(RsCode *code, RsRegister to, RsAddress from);
void rs_emit_load_32(RsCode *code, RsRegister to, RsAddress from);
void rs_emit_move_16(RsCode *code, RsRegister to, RsRegister from); /* it clears the other bits */
void rs_emit_load_address_16(RsCode *code, RsRegister to, RsAddress of);
void rs_emit_load_address(RsCode *code, RsRegister to, RsAddress of);
void rs_emit_store(RsCode *code, RsAddress to, RsRegister from);
void rs_emit_store_32(RsCode *code, RsAddress to, RsRegister from);
void rs_emit_store_constant_32(RsCode *code, RsAddress to, uint32_t value);
void rs_emit_store_constant_8(RsCode *code, RsAddress to, uint8_t value);
uint8_t *rs_emit_push_relative(RsCode *code); /* of what rs_redirect points its end to */
void rs_emit_push_constant(RsCode *code, int32_t value);
void rs_emit_push_memory(RsCode *code, RsAddress from);
void rs_emit_pop(RsCode *code, RsRegister to);
void rs_emit_flags_to_ax(RsCode *code);
void rs_emit_read_clock(RsCode *code);  /* into edx and eax */
void rs_emit_system_call(RsCode *code); /* it changes rax, rcx and r11 */

/* These change them. */
void rs_emit_flags_from_ax(RsCode *code);
void rs_emit_add_32(RsCode *code, RsAddress to, int32_t amount);
void rs_emit_increment_16(RsCode *code, RsRegister value); /* but not the carry */
void rs_emit_compare(RsCode *code, RsRegister left, RsAddress right);
void rs_emit_compare_constant(RsCode *code, RsRegister left, int32_t right);
void rs_emit_compare_memory_32(RsCode *code, RsAddress left, int32_t right);
void rs_emit_compare_memory_8(RsCode *code, RsAddress left, uint8_t right);
void rs_emit_multiply_32(RsCode *code, RsRegister to, RsRegister from, uint32_t factor);
void rs_emit_shift_right_32(RsCode *code, RsRegister value, uint8_t bits);

void rs_emit_jump(RsCode *code, RsCondition condition, const uint8_t *target);
void rs_emit_jump_through(RsCode *code, RsAddress pointer);
void rs_emit_jump_to(RsCode *code, RsRegister target);

/* Returns the jump's end, for rs_redirect, which is safe while other threads run the jump. */
uint8_t *rs_emit_movable_jump(RsCode *code, RsCondition condition, const uint8_t *target);
void rs_redirect(uint8_t *jump_end, const uint8_t *target);

/* A jump forwards by under 128 bytes, which rs_land ends. The second is `jrcxz` or one of the `loop`s. */
enum { RS_JUMP_IF_NO_COUNT = 0xe3 };
uint8_t *rs_emit_skip(RsCode *code);
uint8_t *rs_emit_skip_by_count(RsCode *code, uint8_t opcode, bool has_32_bits);
void rs_land(RsCode *code, uint8_t *skip_end);

#endif
