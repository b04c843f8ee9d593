/* SPDX-License-Identifier: Apache-2.0 */
/* What switch.S does for the C code, and needs from it. */
#ifndef RS_SWITCH_H
#define RS_SWITCH_H

#include "description.h"

#include <stdbool.h>

/* The region's, while this program runs. */
extern RsRegisters rs_registers;

_Noreturn void rs_main(long count, char **arguments);

/* A patch jumps to `rs_leave_region`, which calls `rs_on_mark` on this program's stack, and then resumes. */
void rs_leave_region(void);
void rs_on_mark(void);
_Noreturn void rs_resume_region(void);

void rs_load_upper_halves(const void *vectors);
void rs_save_vectors(void *vectors, bool with_upper_halves);

/* These loops are as long whatever the compiler, since regions.json counts their instructions. Each takes a
 * table's rows and count. */
void rs_fault_pages(const void *addresses, uint64_t count);
void rs_copy_words(const void *copies, uint64_t count);

/* A row is 32 bits: bits 6 to 36 of a line's address, and then whether to store. A row of 0 is followed by
 * the higher bits of all the next. */
void rs_touch_lines(const void *rows, uint64_t count);

/* `rs_no_gem5` must be the handler of SIGILL, and that must not be blocked in it. */
bool rs_try_gem5(void);
void rs_no_gem5(int signal);

#endif
