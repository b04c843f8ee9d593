/* SPDX-License-Identifier: Apache-2.0 */
#include "system.h"

#include "switch.h"

#include <asm/signal.h>
#include <linux/filter.h>
#include <linux/prctl.h>
#include <linux/seccomp.h>
#include <stddef.h>

extern const char _end[];

long rs_syscall(long number, long a, long b, long c, long d, long e, long f)
{
    register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
}

void rs_print(int fd, const char *text)
{
    long size = 0;
    while (text[size])
        size++;
    RS_SYSCALL(write, fd, text, size);
}

void rs_exit(int status, const char *complaint)
{
    if (complaint)
        rs_print(2, complaint);
    for (;;)
        RS_SYSCALL(exit_group, status);
}

/* No handler returns, but x86-64 wants an address to return to. */
static void handle(int signal, void (*handler)(int))
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_ONSTACK | SA_NODEFER | SA_RESTORER};
    sigset_t mask = 1UL << (signal - 1);
    RS_SYSCALL(rt_sigaction, signal, &action, NULL, sizeof mask);
    RS_SYSCALL(rt_sigprocmask, SIG_UNBLOCK, &mask, NULL, sizeof mask);
}

bool rs_is_gem5(void)
{
    /* It has room for the largest state of the vector registers. */
    static char signal_stack[1 << 15];
    stack_t stack = {.ss_sp = signal_stack, .ss_size = sizeof signal_stack};
    RS_SYSCALL(sigaltstack, &stack, NULL);
    handle(SIGILL, rs_no_gem5);
    return rs_try_gem5();
}

static void on_fault(int signal)
{
    if (signal == SIGILL)
        rs_exit(RS_NOT_AS_RECORDED, "The checkpoint met an instruction that this processor lacks.\n");
    rs_exit(RS_NOT_AS_RECORDED, "The checkpoint left the recorded path.\n");
}

void rs_catch_faults(void)
{
    static const int signals[] = {SIGILL, SIGSEGV, SIGBUS, SIGFPE, SIGTRAP, SIGSYS};
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++)
        handle(signals[i], on_fault);
}

/* A patch calls arch_prctl where the program moved its thread's storage. */
void rs_forbid_system_calls(void)
{
    enum { NUMBER = offsetof(struct seccomp_data, nr) };
    enum { ADDRESS = offsetof(struct seccomp_data, instruction_pointer) };
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, NUMBER),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, __NR_arch_prctl, 5, 0),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, ADDRESS + 4),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, 0, 0, 2),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, ADDRESS),
        BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, (uint32_t)(uintptr_t)_end, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
    RS_SYSCALL(prctl, PR_SET_NO_NEW_PRIVS, 1);
    RS_SYSCALL(prctl, PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter);
}
