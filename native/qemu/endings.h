/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How a block of RISC-V or Arm code ends. */
#ifndef RS_ENDINGS_H
#define RS_ENDINGS_H

#include "blocks.h"

typedef struct {
    RsExitKind kind; /* RS_TAKEN for any conditional branch */
    uint64_t target; /* 0 if it is computed */
} RsBlockEnd;

RsBlockEnd rs_end_of(const RsBlock *block);

#endif
