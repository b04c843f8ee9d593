/* The program's signals. The kernel gives each to a handler of ours, which only notes it. The program gets it
 * at the next block, or at the instruction that faulted, with its own addresses in the frame.
 *
 * The real mask is the program's. Signals that would end the process are caught too, to finish its file. */
#ifndef RS_SIGNALS_H
#define RS_SIGNALS_H

#include "thread.h"

#define RS_SIGNAL_BIT(number) (UINT64_C(1) << ((number) - 1))

/* Takes over the actions that the process was started with. */
void rs_signals_init(RsProcess *process);

/* Returns the mask before. */
uint64_t rs_set_signal_mask(uint64_t mask);

/* Blocks all signals and gives the program's mask, unless one is waiting to be delivered. */
bool rs_hold_signals(RsThread *thread, uint64_t *mask);

int64_t rs_sigaction(RsThread *thread, const uint64_t *arguments);

/* For the one that is waiting. */
void rs_deliver_signal(RsThread *thread);
void rs_drop_signal(RsThread *thread);

/* As after `int3`, which has completed by then. */
bool rs_signal_follows_instruction(const RsSignal *signal);

/* Faults that the translator finds before the processor can. */
void rs_raise_fetch_fault(RsThread *thread, uint64_t address);
void rs_raise_illegal(RsThread *thread);

#endif
