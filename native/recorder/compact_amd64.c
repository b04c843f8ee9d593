/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The probes as x86-64 machine code.
 *
 * VEX has no instruction that adds to memory, and loads every address into a register first, so the probes
 * of probes.c come out larger than the blocks that they count. These are a quarter of the size. The linker's
 * --wrap puts this between VEX and its assembler, where it replaces each placeholder.
 *
 * They use no register but the flags, which VEX never keeps between statements. The entry probe may also
 * call C, because no register is live before a block's first instruction. */
#include "arch.h"
#include "counters.h"
#include "emit.h"
#include "probes.h"
#include "streams.h"

/* All of its ten parameters are words, and only the buffer matters here. */
#define ASSEMBLER_PARAMETERS                                                                                 \
    UWord a, UChar *code, UWord c, UWord d, UWord e, UWord f, UWord g, UWord h, UWord i, UWord j
Int __real_emit_AMD64Instr(ASSEMBLER_PARAMETERS);

VexTranslateResult __real_LibVEX_Translate(VexTranslateArgs *arguments);

static void (*const checkpoint)(void) = rs_stream_checkpoint;
static Int assembled, entry_end; /* bytes into the current translation */

/* An opcode and its 32-bit operand. The recorder is linked below 2 GiB, so its addresses fit. */
static UChar *put(UChar *code, const HChar *opcode, UWord operand)
{
    while (*opcode)
        *code++ = *opcode++;
    *(UInt *)code = operand;
    return code + 4;
}

static UChar *put_entry(UChar *code, const RsBlock *block)
{
    code = put(code, "\xc7\x85", rs_arch_shadow_offset + RS_SHADOW(position)); /* movl $n, position(%rbp) */
    code = put(code, "", RS_ENTRY_POSITION(block));
    code = put(code, "\x48\x83\xad", rs_arch_shadow_offset + RS_SHADOW(budget)); /* subq $n, budget(%rbp) */
    *code++ = block->instructions;
    return put(code, "\x0f\x8e", 0); /* jle to the call that is added below */
}

static UChar *put_exit(UChar *code, UInt exit, UInt flags)
{
    code = put(code, "\x48\xff\x04\x25", (Addr)&rs_counters[exit]); /* incq counter */
    if (flags & RS_PROBE_TOUCHES) {
        code = put(code, "\xc6\x04\x25", (Addr)&rs_touched[exit / RS_GROUP_SIZE]); /* movb $1, touched */
        *code++ = 1;
    }
    if (flags & RS_PROBE_CLOSES) {
        /* movb $0, position(%rbp) */
        code = put(code, "\xc6\x85", rs_arch_shadow_offset + RS_SHADOW(position));
        *code++ = 0;
    }
    return code;
}

static Int replace_placeholder(UChar *code, Int size)
{
    if (size != 11 || code[0] != 0x48 || code[1] != 0xc7 || code[2] != 0x85) /* movq $number, offset(%rbp) */
        return size;
    Int offset = *(Int *)(code + 3) - rs_arch_shadow_offset;
    UInt number = *(UInt *)(code + 7);
    if (offset == RS_ENTRY_PLACEHOLDER) {
        size = put_entry(code, rs_blocks[number]) - code;
        entry_end = assembled + size;
        return size;
    }
    if (offset == RS_EXIT_PLACEHOLDER)
        return put_exit(code, number >> 2, number & 3) - code;
    return size;
}

/* VEX loads most constants with `movabsq`, though `movl` clears the upper half too. */
static Int shorten_constant(UChar *code, Int size)
{
    if (size != 10 || (code[0] & 0xfe) != 0x48 || (code[1] & 0xf8) != 0xb8 || *(UInt *)(code + 6))
        return size;
    code[0] &= ~0x08; /* REX.W */
    return 6;
}

Int __wrap_emit_AMD64Instr(ASSEMBLER_PARAMETERS)
{
    Int size = replace_placeholder(code, __real_emit_AMD64Instr(a, code, c, d, e, f, g, h, i, j));
    if (rs_options.compact)
        size = shorten_constant(code, size);
    assembled += size;
    return size;
}

/* The entry probe's call goes after the block, so that the usual path takes no branch. */
VexTranslateResult __wrap_LibVEX_Translate(VexTranslateArgs *arguments)
{
    assembled = entry_end = 0;
    VexTranslateResult result = __real_LibVEX_Translate(arguments);
    if (result.status != VexTransOK || !entry_end)
        return result;
    tl_assert(*arguments->host_bytes_used == assembled && assembled + 12 <= arguments->host_bytes_size);
    UChar *start = arguments->host_bytes, *end = start + assembled;
    put(start + entry_end - 4, "", assembled - entry_end);
    end = put(end, "\xff\x14\x25", (Addr)&checkpoint);     /* call *checkpoint */
    end = put(end, "\xe9", start + entry_end - (end + 5)); /* jmp back */
    *arguments->host_bytes_used = end - start;
    return result;
}
