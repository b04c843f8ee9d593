/* Branches of every kind and walks over an array, with no C library and a stack of its own, so that every
 * address is the same under any tool. */
static unsigned long stack[4096] __attribute__((used, aligned(16))), table[1 << 15], state = 1;

__attribute__((noinline)) static unsigned long next(void)
{
    return (state = state * 6364136223846793005 + 1442695040888963407) >> 40;
}

__attribute__((noinline)) static void poke(unsigned long at) { table[at % (1 << 15)] += at; }
__attribute__((noinline)) static void peek(unsigned long at) { state += table[at % (1 << 13)] & 2; }
static void (*volatile steps[])(unsigned long) = {poke, peek};

__attribute__((noinline)) static void step(unsigned long at) { steps[at >> 20 & 1](at); }

__attribute__((used)) static void wander(void)
{
    for (int round = 0; round < 3; round++) {
        for (int i = 0; i < 1 << 15; i += 8)
            table[i] += round;
        for (int i = 0; i < 2500; i++) {
            unsigned long at = next();
            if (at & 64)
                steps[round & 1](at);
            else
                step(at);
            state++;
        }
    }
}

#ifdef __x86_64__
__asm__(".text; .globl _start; _start: lea stack+32768(%rip), %rsp; call wander; jmp 1f; nop;"
        "1: mov $60, %eax; xor %edi, %edi; syscall");
#else
__asm__(".text; .globl _start; _start: adrp x0, stack+32768; add x0, x0, :lo12:stack+32768; mov sp, x0;"
        "bl wander; b 1f; nop; 1: mov x8, #93; mov x0, #0; svc #0");
#endif
