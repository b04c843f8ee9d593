/* SPDX-License-Identifier: Apache-2.0 */
/* Changes between this program and the region. switch.h describes each function. */

#define FUNCTION(name) .globl name; name:
#define ALL_VECTORS 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
#define FLAGS rs_registers + 16 * 8
#define RIP rs_registers + 17 * 8

.macro each_register move
    .set place, 0
    .irp name, rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15
        \move \name
        .set place, place + 8
    .endr
.endm
.macro save name
    mov %\name, rs_registers + place
.endm
.macro load name
    mov rs_registers + place, %\name
.endm

    .text
FUNCTION(_start)
    mov (%rsp), %rdi
    lea 8(%rsp), %rsi
    mov $stack_top, %esp
    call rs_main

FUNCTION(rs_leave_region)
    each_register save
    mov $stack_top, %esp
    pushfq
    popq FLAGS
    cld
    call rs_on_mark
FUNCTION(rs_resume_region)
    pushq FLAGS
    popfq
    each_register load
    jmp *RIP

FUNCTION(rs_load_upper_halves)
    .irp i, ALL_VECTORS
        vmovdqu 32 * \i(%rdi), %ymm\i
    .endr
    ret

FUNCTION(rs_save_vectors)
    .irp i, ALL_VECTORS
        movups %xmm\i, 32 * \i(%rdi)
    .endr
    test %sil, %sil
    jz 1f
    .irp i, ALL_VECTORS
        vmovdqu %ymm\i, 32 * \i(%rdi)
    .endr
1:  ret

/* A compiler may call this to copy a structure. */
FUNCTION(memcpy)
    mov %rdi, %rax
    mov %rdx, %rcx
    rep movsb
    ret

/* 5 instructions a row. */
FUNCTION(rs_fault_pages)
    jmp 2f
1:  mov (%rdi), %rax
    movb $0, (%rax)
    add $8, %rdi
2:  sub $1, %rsi
    jnc 1b
    ret

/* 8 instructions a row. */
FUNCTION(rs_copy_words)
    mov %rdi, %rax
    mov %rsi, %rdx
    jmp 2f
1:  mov (%rax), %rdi
    mov 8(%rax), %rcx
    mov 16(%rax), %rsi
    shr $3, %rcx
    rep movsq
    add $24, %rax
2:  sub $1, %rdx
    jnc 1b
    ret

/* 13 instructions a line. It has no branch on the kind of touch, which would only wait for mispredictions:
 * a line that is not to be stored has its byte stored on the stack. */
FUNCTION(rs_touch_lines)
    lea (%rdi,%rsi,4), %rsi
    lea -8(%rsp), %r9
    xor %r8d, %r8d
    jmp 2f
1:  mov (%rdi), %eax
    add $4, %rdi
    mov %eax, %edx
    shr $1, %eax
    jz 3f
    shl $6, %rax
    add %r8, %rax
    movzbl (%rax), %ecx
    test $1, %dl
    cmovz %r9, %rax
    mov %cl, (%rax)
2:  cmp %rsi, %rdi
    jb 1b
    ret
3:  mov (%rdi), %r8d
    add $4, %rdi
    shl $37, %r8
    jmp 2b

/* The instruction is gem5's m5sum, which only adds registers. Elsewhere, the handler returns in its place. */
FUNCTION(rs_try_gem5)
    mov %rsp, trying_stack
    .byte 0x0f, 0x04, 0x23, 0x00
    mov $1, %eax
    ret
FUNCTION(rs_no_gem5)
    mov trying_stack, %rsp
    xor %eax, %eax
    ret

    .bss
    .balign 16
    .skip 4096
stack_top:
trying_stack:
    .skip 8

    .section .note.GNU-stack, "", @progbits
