/* SPDX-License-Identifier: Apache-2.0 */
/* All that this program asks of Linux and of gem5. */
#ifndef RS_SYSTEM_H
#define RS_SYSTEM_H

#include <asm/unistd.h>
#include <stdbool.h>

enum { RS_AS_RECORDED = 0, RS_CANNOT_START = 2, RS_NOT_AS_RECORDED = 3 }; /* the exit status */

long rs_syscall(long number, long a, long b, long c, long d, long e, long f);
#define RS_PADDED_SYSCALL(number, a, b, c, d, e, f, ...)                                                     \
    rs_syscall(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))
#define RS_SYSCALL(name, ...) RS_PADDED_SYSCALL(__NR_##name, __VA_ARGS__, 0, 0, 0, 0, 0, 0)

/* As in gem5's include/gem5/asm/generic/m5ops.h. Those with a delay take it in nanoseconds. */
enum { RS_M5_QUIESCE = 0x01, RS_M5_EXIT = 0x21, RS_M5_RESET_STATS = 0x40, RS_M5_DUMP_STATS = 0x41 };
#define RS_M5(operation, delay)                                                                              \
    __asm__ volatile(".byte 0x0f, 0x04; .word %c0"                                                           \
                     :                                                                                       \
                     : "i"(operation), "D"((long)(delay)), "S"(0L)                                           \
                     : "rax", "memory")

void rs_print(int fd, const char *text);
_Noreturn void rs_exit(int status, const char *complaint);

bool rs_is_gem5(void);

/* From now on a fault ends the program as one that is not as recorded. */
void rs_catch_faults(void);

/* So does a system call by the region, where Linux can forbid it. Only one that has gone astray makes any. */
void rs_forbid_system_calls(void);

#endif
