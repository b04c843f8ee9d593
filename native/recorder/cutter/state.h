/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Logs what a checkpoint needs in order to run a window again without the system: the state at its start, all
 * that came from outside, and the state at its end. Only windows that ask for it cost anything.
 *
 * A STAT chunk has a window's number, then records; see records.h. */
#ifndef RS_STATE_H
#define RS_STATE_H

#include "records.h"

/* The log lacks the sizes of loads, so each is taken for this long. Longer ones are told at once. */
enum { RS_SHORT_LOAD_BYTES = 32 };

extern Bool rs_state_is_wanted;

/* Not 0 while the followed thread runs in a window that keeps its state. Translated code tests it. */
extern ULong rs_state_is_watched;

void rs_state_init(void);

/* At the start of a block. A window stays open for a few blocks more than it is due, until `rs_state_close`
 * returns True, since not every instruction has room for the patch that stops a checkpoint. */
void rs_state_open(uint64_t window);
bool rs_state_close(uint64_t window);

/* The followed thread's next words. */
void rs_state_take(const uint64_t *words, SizeT count);

/* Called from translated code: before a store or a long load, and after an instruction that asks the machine.
 */
void rs_state_before_access(Addr address, UWord size, UWord stores);
void rs_state_answer(Addr instruction, ULong rax, ULong rbx, ULong rcx, ULong rdx);

void rs_state_resume(ThreadId tid, Bool is_followed);
void rs_state_signal(Int signal);
void rs_state_before_syscall(ThreadId tid, UInt syscall);
void rs_state_after_syscall(ThreadId tid, UInt syscall, const UWord *arguments, SysRes result);

#endif
