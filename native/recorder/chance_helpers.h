/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where Valgrind lets chance.h see what a program gets. */
#ifndef RS_CHANCE_HELPERS_H
#define RS_CHANCE_HELPERS_H

#include "chance.h"
#include "recorder.h"

/* At the start of a program, after each system call, and before each translation. */
void rs_chance_start(void);
void rs_chance_syscall(ThreadId tid, UInt syscall, const UWord *arguments, SysRes result);
void rs_chance_intercept(IRDirty *call);

#endif
