/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What differs from one run to the next by chance: random bytes and clocks. The recorder notes what a process
 * got, and the cutter gives it the same again. */
#ifndef RS_CHANCE_H
#define RS_CHANCE_H

#include "recorder.h"

/* Each is a sequence of its own. These numbers are part of the file format. */
typedef enum {
    RS_RANDOM_BYTES = 0,
    RS_RANDOM_WORDS = 1, /* from an instruction */
    RS_CYCLE_COUNTS = 2,
    RS_SECONDS = 3,
    RS_TIMES_OF_DAY = 4,
    RS_FIRST_CLOCK = 5, /* plus the clock's id */
    RS_CHANCE_KINDS = RS_FIRST_CLOCK + 12
} RsChance;

/* Each tool defines this. It may change the bytes, which the program is about to see. */
void rs_chance_pass(RsChance kind, void *bytes, SizeT size);

/* At the start of a program, after each system call, and before each translation. */
void rs_chance_start(void);
void rs_chance_after_syscall(ThreadId tid, UInt syscall, const UWord *arguments, SysRes result);
void rs_chance_intercept(IRDirty *call);

#endif
