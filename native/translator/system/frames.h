/* The frame that the kernel would put on the program's stack for a signal handler. */
#ifndef RS_FRAMES_H
#define RS_FRAMES_H

#include "thread.h"

/* Sends the thread to the handler of its waiting signal, if there is room. */
bool rs_push_frame(RsThread *thread, const RsSignalAction *action);

/* These two are system calls. */
int64_t rs_sigreturn(RsThread *thread);
int64_t rs_sigaltstack(RsThread *thread, const uint64_t *arguments);

#endif
