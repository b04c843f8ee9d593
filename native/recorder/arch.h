/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What differs between architectures. */
#ifndef RS_ARCH_H
#define RS_ARCH_H

#include "recorder.h"

/* Where the first shadow of a thread's registers starts, within its guest state. */
extern const Int rs_arch_shadow_offset;

/* Whether this instruction repeats itself, as `rep movsb` does. */
Bool rs_arch_repeats(const UChar *code, UInt size);

/* Whether an instruction that VEX takes for a direct call is one. */
Bool rs_arch_calls(const UChar *code);

/* Whether this operation traps on a divisor of zero. */
Bool rs_arch_traps(IROp operation);

/* Removes writes to registers that nothing reads. */
void rs_arch_trim(IRSB *block);

#endif
