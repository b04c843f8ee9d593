/* With memory detail, makes translated code write the log that the models take.
 *
 * That takes two registers. They are spilled once for a stretch of instructions that leaves both alone,
 * which is nearly always the whole block. Without memory detail, these functions emit nothing. */
#ifndef RS_LOGGING_H
#define RS_LOGGING_H

#include "cache.h"
#include "decode.h"

typedef struct {
    const RsDecoded *decoded;
    RsRegister cursor, address; /* RS_NO_REGISTER between stretches */
    uint32_t last;              /* the stretch's last instruction with an access */
    uint32_t written;           /* accesses past the cursor */
} RsLogger;

void rs_log_init(RsLogger *logger, const RsDecoded *decoded);
void rs_log_block(RsLogger *logger, RsBlock *block);

/* Before each instruction. For a `rep` that does nothing, and the second comes before each repeat. */
void rs_log_instruction(RsLogger *logger, uint32_t index);
void rs_log_repeat(RsLogger *logger);

#endif
