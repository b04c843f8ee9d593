/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "endings.h"

#include "plugin.h"

/* In the three functions below a target is relative to the instruction. */
typedef struct {
    RsExitKind kind;
    int64_t distance;
} Transfer;

static uint32_t bits(uint32_t word, int high, int low)
{
    return word >> low & ((2U << (high - low)) - 1);
}

static int64_t with_sign(uint32_t value, int width)
{
    return (int64_t)((uint64_t)value << (64 - width)) >> (64 - width);
}

static Transfer of_arm(uint32_t word)
{
    static const RsExitKind by_register[] = {RS_INDIRECT_JUMP, RS_INDIRECT_CALL, RS_RETURN, RS_INDIRECT_JUMP};
    if (bits(word, 30, 26) == 0x05) /* b, bl */
        return (Transfer){word >> 31 ? RS_CALL : RS_JUMP, 4 * with_sign(bits(word, 25, 0), 26)};
    if (bits(word, 31, 24) == 0x54 || bits(word, 30, 25) == 0x1a) /* b.cond, cbz, cbnz */
        return (Transfer){RS_TAKEN, 4 * with_sign(bits(word, 23, 5), 19)};
    if (bits(word, 30, 25) == 0x1b) /* tbz, tbnz */
        return (Transfer){RS_TAKEN, 4 * with_sign(bits(word, 18, 5), 14)};
    if (bits(word, 31, 25) == 0x6b) /* br, blr, ret, with or without authentication */
        return (Transfer){by_register[bits(word, 22, 21)], 0};
    return (Transfer){(word & 0xffe0001f) == 0xd4000001 ? RS_SYSCALL : RS_FALL, 4};
}

/* x1 and x5 are the link registers. */
static Transfer by_riscv_register(bool links, uint32_t source)
{
    return (Transfer){links                        ? RS_INDIRECT_CALL
                      : source == 1 || source == 5 ? RS_RETURN
                                                   : RS_INDIRECT_JUMP,
                      0};
}

static Transfer of_riscv(uint32_t w)
{
    enum { BRANCH = 0x63, JALR = 0x67, JAL = 0x6f, ECALL = 0x73 };
    uint32_t near = bits(w, 31, 31) << 12 | bits(w, 7, 7) << 11 | bits(w, 30, 25) << 5 | bits(w, 11, 8) << 1;
    uint32_t far =
        bits(w, 31, 31) << 20 | bits(w, 19, 12) << 12 | bits(w, 20, 20) << 11 | bits(w, 30, 21) << 1;
    switch (bits(w, 6, 0)) {
    case BRANCH:
        return (Transfer){RS_TAKEN, with_sign(near, 13)};
    case JAL:
        return (Transfer){bits(w, 11, 7) ? RS_CALL : RS_JUMP, with_sign(far, 21)};
    case JALR:
        return by_riscv_register(bits(w, 11, 7), bits(w, 19, 15));
    default:
        return (Transfer){w == ECALL ? RS_SYSCALL : RS_FALL, 4};
    }
}

static Transfer of_compressed_riscv(uint32_t w)
{
    uint32_t quadrant = bits(w, 1, 0), operation = bits(w, 15, 13);
    uint32_t near = bits(w, 12, 12) << 8 | bits(w, 6, 5) << 6 | bits(w, 2, 2) << 5 | bits(w, 11, 10) << 3 |
                    bits(w, 4, 3) << 1;
    uint32_t far = bits(w, 12, 12) << 11 | bits(w, 8, 8) << 10 | bits(w, 10, 9) << 8 | bits(w, 6, 6) << 7 |
                   bits(w, 7, 7) << 6 | bits(w, 2, 2) << 5 | bits(w, 11, 11) << 4 | bits(w, 5, 3) << 1;
    if (quadrant == 1 && operation == 5) /* c.j */
        return (Transfer){RS_JUMP, with_sign(far, 12)};
    if (quadrant == 1 && operation >= 6) /* c.beqz, c.bnez */
        return (Transfer){RS_TAKEN, with_sign(near, 9)};
    if (quadrant == 2 && operation == 4 && !bits(w, 6, 2) && bits(w, 11, 7)) /* c.jr, c.jalr */
        return by_riscv_register(bits(w, 12, 12), bits(w, 11, 7));
    return (Transfer){RS_FALL, 2};
}

RsBlockEnd rs_end_of(const RsBlock *block)
{
    uint32_t word = 0, size_bytes = block->lengths[block->instructions - 1],
             at = block->size_bytes - size_bytes;
    memcpy(&word, block->code + at, RS_MIN(size_bytes, sizeof word));
    Transfer found = !rs_guest_is_riscv ? of_arm(word)
                     : size_bytes == 2  ? of_compressed_riscv(word)
                                        : of_riscv(word);
    bool is_computed =
        found.kind == RS_INDIRECT_JUMP || found.kind == RS_INDIRECT_CALL || found.kind == RS_RETURN;
    return (RsBlockEnd){found.kind, is_computed ? 0 : block->start + at + found.distance};
}
