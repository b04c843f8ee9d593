/* The translator's one lock, and the means to get every thread out of translated code. */
#ifndef RS_WORLD_H
#define RS_WORLD_H

#include "translator.h"

/* Locking also selects the file of the caller's process. */
void rs_lock(void);
void rs_unlock(void);

/* Releases the lock until some thread announces a change. */
void rs_wait(void);
void rs_announce(void);

/* Around a thread's stay in translated code. */
void rs_world_enter(void);
void rs_world_leave(void);

/* Whether no thread is in translated code, so that it may be changed in any way. */
bool rs_world_is_still(void);

/* Waits until it is. Threads come within one budget, so no signal is needed. It stays so until the caller
 * unlocks or waits. */
void rs_world_stop(void);

/* For a thread that has just locked: lets one that is stopping the world go first. */
void rs_world_yield(void);

/* In the child of a fork. */
void rs_world_forget(void);

#endif
