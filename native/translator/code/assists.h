/* Work that the translator does in mid-block, after which translated code goes on. It answers the
 * instructions that ask the processor about itself, the time or chance. */
#ifndef RS_ASSISTS_H
#define RS_ASSISTS_H

#include "cache.h"
#include "decode.h"

typedef void RsAssist(RsThread *thread, const void *detail);

/* `detail` must last as long as the code does. */
void rs_emit_call(RsAssist *assist, const void *detail);

/* Emits one in place of the instruction, if that needs it. */
bool rs_emit_assist(const RsInstruction *instruction);

void rs_assist(RsThread *thread, uint32_t number);

#endif
