/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-or-later */
/* What differs from one run to the next by chance: random bytes and clocks. An engine notes what a process
 * got, and the cutter gives it the same again. */
#ifndef RS_CHANCE_H
#define RS_CHANCE_H

#include "host.h"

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

/* It may change the bytes, which the program is about to see. The cutter has one of its own. */
void rs_chance_pass(RsChance kind, void *bytes, size_t size);

/* After a system call that succeeded. Returns the result that the program is to get. */
int64_t rs_chance_after_syscall(uint64_t syscall, const uint64_t *arguments, int64_t result);

#endif
