/* Reads the program's blocks. */
#ifndef RS_DECODE_H
#define RS_DECODE_H

#include "instruction.h"

/* As in Valgrind, so that both engines cut code into the same blocks. */
enum { RS_BLOCK_INSTRUCTIONS = 60 };

/* Why there is no instruction to run. */
typedef enum { RS_NOT_EXECUTABLE, RS_ILLEGAL, RS_UNSUPPORTED } RsObstacle;

typedef struct {
    uint32_t count, size_bytes;
    bool may_change; /* without a system call that tells us */
    uint8_t code[RS_BLOCK_INSTRUCTIONS * ZYDIS_MAX_INSTRUCTION_LENGTH], lengths[RS_BLOCK_INSTRUCTIONS];
    RsInstruction instructions[RS_BLOCK_INSTRUCTIONS];
    /* If the count is 0: */
    RsObstacle obstacle;
    uint32_t readable_bytes;
    const char *unsupported;
} RsDecoded;

/* Up to the first instruction that ends a block, or to before one that cannot run. Valid until the next call.
 */
const RsDecoded *rs_decode_block(uint64_t address);

/* Whether the code there may read a status flag before it has written them all. */
bool rs_flags_are_live(uint64_t address);

#endif
