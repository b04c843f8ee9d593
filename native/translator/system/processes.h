/* The start and end of the program's threads and processes. */
#ifndef RS_PROCESSES_H
#define RS_PROCESSES_H

#include "thread.h"

/* For clone, fork and vfork. */
int64_t rs_program_clone(RsThread *thread, uint64_t flags, uint64_t stack, uint64_t parent_tid,
                         uint64_t child_tid, uint64_t fs);

/* In a new thread, before its first instruction. */
void rs_thread_starting(RsThread *thread);

_Noreturn void rs_exit_thread(RsThread *thread, int status);
_Noreturn void rs_exit_process(RsThread *thread, int status);
_Noreturn void rs_die(RsThread *thread, int signal);

/* Stops the process's threads, and ends its file. A child of vfork then releases the lock, since its parent
 * goes on. If an exec fails, rs_go_on undoes that. */
void rs_finish_process(RsThread *thread, RsProcessEnd how);
void rs_go_on(RsThread *thread, int error);

#endif
