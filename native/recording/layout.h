/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-or-later */
/* Where both engines put a program on x86-64. The addresses do not vary, so recordings repeat, the engines
 * agree, and the second run of `cut` meets the same pointers. All but the heap's are Valgrind's own. */
#ifndef RS_LAYOUT_H
#define RS_LAYOUT_H

#include "host.h"

#define RS_PROGRAM_BASE 0x108000UL /* if it is position-independent */
#define RS_FIRST_MAPPING 0x4000000UL
#define RS_HEAP_START 0x1700000000UL /* of brk */
#define RS_HEAP_END 0x1b00000000UL
#define RS_STACK_END 0x1fff001000UL

enum { RS_AUXILIARY_TYPES = 32, RS_RANDOM_START_BYTES = 16 };

typedef struct {
    const char *const *arguments, *const *environment; /* both end in NULL */
    const char *program;
    uint8_t random[RS_RANDOM_START_BYTES];
    uint64_t auxiliary[RS_AUXILIARY_TYPES]; /* by type; those that point into the stack are not read */
} RsStart;

/* Addresses in the finished stack. */
typedef struct {
    uint64_t pointer, environment, auxiliary, auxiliary_end, random;
    uint64_t argument_text, environment_text, text_end;
} RsStartStack;

size_t rs_start_stack_bytes(const RsStart *start);

/* Writes the stack that a program starts on, below `end`. What `start` points to may lie there. */
RsStartStack rs_write_start_stack(const RsStart *start, uint64_t end);

#endif
