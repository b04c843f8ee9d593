/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Counts the edges that a guest thread takes, from one block to the next, and logs for the models. */
#ifndef RS_QEMU_THREADS_H
#define RS_QEMU_THREADS_H

#include "plugin.h"

/* Has QEMU call us for the block, and with memory detail for its accesses. */
void rs_instrument(const RsTranslated *translated);

/* A system call has returned. */
void rs_thread_resume(unsigned cpu);

/* Runs the models on all that it has logged, as it must before it makes a thread or a process. */
void rs_thread_finish_turn(unsigned cpu);

/* Writes its unfinished interval. It can still go on, as it must if an exec fails. */
void rs_thread_write(unsigned cpu);

/* Any later code of this CPU is a new thread's. */
void rs_thread_forget(unsigned cpu);

/* For all threads. */
void rs_threads_write(void);
void rs_threads_forget(void);

#endif
