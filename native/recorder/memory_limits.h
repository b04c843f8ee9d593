/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Notices when Valgrind refuses memory that the kernel would give, which it does without a word.
 * engines/valgrind/limits.py explains the lines that this adds to Valgrind's messages. */
#ifndef RS_MEMORY_LIMITS_H
#define RS_MEMORY_LIMITS_H

#include "recorder.h"

void rs_limits_before_syscall(ThreadId tid, UInt syscall);
void rs_limits_after_syscall(ThreadId tid, UInt syscall, const UWord *arguments, SysRes result);

#endif
