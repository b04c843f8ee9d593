/* See switch.h. gs points to the thread. */
#include "offsets.h"

#include <asm/unistd.h>

#define LABEL(name) .globl name; .hidden name; name:
#define SAVED(number) %gs:RS_AT_REGISTERS + 8 * number

/* Applies `move` to each register but rsp. */
.macro each_register move
    .set number, 0
    .irp name, rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15
        .ifnc \name, rsp
            \move \name
        .endif
        .set number, number + 1
    .endr
.endm
.macro save name
    mov %\name, SAVED(number)
.endm
.macro load name
    mov SAVED(number), %\name
.endm

    .text
LABEL(rs_enter)
    .irp name, rbx, rbp, r12, r13, r14, r15
        push %\name
    .endr
    mov %rsp, %gs:RS_AT_OWN_STACK
    mov $RS_SAVED_FEATURES, %eax
    xor %edx, %edx
    xrstor64 %gs:RS_AT_VECTORS
    mov %gs:RS_AT_FS, %rax
    wrfsbase %rax
    pushq %gs:RS_AT_FLAGS
    popfq
    each_register load
    mov SAVED(4), %rsp
    jmp *%gs:RS_AT_RESUME

LABEL(rs_leave)
    mov %rsp, SAVED(4)
    mov %gs:RS_AT_OWN_STACK, %rsp
    each_register save
    pushfq
    popq %gs:RS_AT_FLAGS
    /* The program may have set the direction flag, or the check of alignment. */
    pushq $0
    popfq
    rdfsbase %rax
    mov %rax, %gs:RS_AT_FS
    mov rs_own_fs(%rip), %rax
    wrfsbase %rax
    mov $RS_SAVED_FEATURES, %eax
    xor %edx, %edx
    xsave64 %gs:RS_AT_VECTORS
    vzeroupper
    .irp name, r15, r14, r13, r12, rbp, rbx
        pop %\name
    .endr
    ret

LABEL(rs_interruptible_call)
    mov %rdi, %rax
    mov (%rsi), %rdi
    mov 16(%rsi), %rdx
    mov 24(%rsi), %r10
    mov 32(%rsi), %r8
    mov 40(%rsi), %r9
    mov 8(%rsi), %rsi
    xor %ecx, %ecx /* `syscall` sets it, which tells a restart from a call that never began */
LABEL(rs_call_check)
    cmpl $0, %gs:RS_AT_SIGNAL
    jne rs_call_interrupted
LABEL(rs_call_instruction)
    syscall
    ret
LABEL(rs_call_interrupted)
    mov $RS_CALL_NOT_STARTED, %rax
    jrcxz 1f
    mov $RS_CALL_RESTARTS, %rax
1:  ret

LABEL(rs_system_call)
    mov %rdi, %rax
    mov %rsi, %rdi
    mov %rdx, %rsi
    mov %rcx, %rdx
    mov %r8, %r10
    mov %r9, %r8
    mov 8(%rsp), %r9
    syscall
    ret

LABEL(rs_copy)
    mov %rdx, %rcx
LABEL(rs_copy_instruction)
    rep movsb
LABEL(rs_copy_end)
    mov %rcx, %rax
    ret

LABEL(rs_start_thread)
    mov %rdx, %r8
LABEL(rs_clone)
    mov %rcx, %r10
    mov $__NR_clone, %eax
    syscall
    test %rax, %rax
    jz 1f
    ret
1:  mov %r9, %rdi
    call *%r8

LABEL(rs_call_on_stack)
    mov %rdx, %rsp
    call *%rsi

LABEL(rs_unmap_and_exit)
    mov $__NR_munmap, %eax
    syscall
    mov %edx, %edi
    mov $__NR_exit, %eax
    syscall

LABEL(rs_return_from_signal)
    mov $__NR_rt_sigreturn, %eax
    syscall

    .section .note.GNU-stack, "", @progbits
