/* The loop that each thread runs: find the node for its address, enter it, and see why it left. */
#ifndef RS_DISPATCH_H
#define RS_DISPATCH_H

#include "thread.h"

/* The caller becomes `thread`, with its inherited mask. Signals must be blocked. */
_Noreturn void rs_run_thread(void *thread);

#endif
