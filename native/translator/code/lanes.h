/* Logs the accesses of gathers, scatters and AVX's masked moves: one for each lane that its mask selects. */
#ifndef RS_LANES_H
#define RS_LANES_H

#include "decode.h"

bool rs_has_lanes(const RsInstruction *instruction, const RsOperands *operands);

/* Before the instruction. */
void rs_emit_lanes(const RsInstruction *instruction, const RsOperands *operands);

#endif
