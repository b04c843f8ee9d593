/* The routines of switch.S. */
#ifndef RS_SWITCH_H
#define RS_SWITCH_H

#include "offsets.h"
#include "translator.h"

/* The C library's thread pointer, which all threads use while they are in the translator. */
extern uint64_t rs_own_fs;

/* Runs translated code from the thread's `resume`, until that jumps to rs_leave. */
void rs_enter(void);
extern const uint8_t rs_leave[];

/* A system call that a signal for the program ends: at once if one is waiting. The handler moves a thread
 * that it finds from rs_call_check to rs_call_instruction on to rs_call_interrupted. */
int64_t rs_interruptible_call(uint64_t number, const uint64_t *arguments);
extern const uint8_t rs_call_check[], rs_call_instruction[], rs_call_interrupted[];

/* To or from the program's memory, which may fault. Returns how many bytes were left. */
size_t rs_copy(void *to, const void *from, size_t size_bytes);
extern const uint8_t rs_copy_instruction[], rs_copy_end[];

/* The child calls `function` with `argument`, on the stack. */
int64_t rs_clone(uint64_t flags, void *stack_top, uint64_t parent_tid, uint64_t child_tid,
                 void (*function)(void *), void *argument);

_Noreturn void rs_call_on_stack(void *argument, void (*function)(void *), void *stack_top);

/* The memory may hold the stack. Signals must be blocked. */
_Noreturn void rs_unmap_and_exit(void *memory, size_t size_bytes, int status);

void rs_return_from_signal(void);

#endif
