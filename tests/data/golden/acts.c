/* Four acts that behave differently, played twice. Each branches at random, so that no two intervals are the
 * same, and rounding never chooses between them. It needs no C library, so the binary is tiny.
 * With an argument each act is 400 times as long, which is enough to sample. x86-64 only. */
#define APART __attribute__((noinline))
#define CELLS (1 << 17)

unsigned table[CELLS], seed = 1;
volatile unsigned sink;

static inline unsigned next_random(void)
{
    seed = seed * 1664525 + 1013904223;
    return seed >> 8;
}

APART void fill(int count)
{
    for (int i = 0; i < count; i++) {
        table[i % CELLS] += i;
        if (next_random() >> 21 == 0)
            sink = i;
    }
}

APART void scatter(int count)
{
    for (int i = 0; i < count; i++) {
        unsigned value = next_random();
        table[value % CELLS] ^= i;
        if (value >> 22 == 0)
            sink += i;
    }
}

APART void rare(unsigned value)
{
    sink -= value;
}

APART void decide(int count)
{
    for (int i = 0; i < count; i++) {
        unsigned value = next_random() >> 8;
        if (value % 16 == 0)
            rare(value);
        else if (value & 32)
            sink += value;
        else
            sink ^= i;
    }
}

APART void multiply(int count)
{
    for (int row = 0; row < count; row++) {
        unsigned sum = 0, columns = 32 + (next_random() >> 19);
        for (unsigned column = 0; column < columns; column++)
            sum = sum * 31 + table[row % 64 * 64 + column];
        sink = sum;
    }
}

void play(long *stack)
{
    int scale = stack[0] > 1 ? 400 : 1;
    for (int round = 1; round <= 2; round++) {
        fill(45000 * scale);
        scatter(25000 * round * scale);
        decide(30000 * scale);
        multiply(2000 * scale);
    }
    __asm__ volatile("rep stosb; mov $60, %%eax; xor %%edi, %%edi; syscall" : : "D"(table), "c"(3000), "a"(0));
}

__asm__(".text\n.globl _start\n.type _start, @function\n_start: mov %rsp, %rdi; call play; hlt\n.size _start, . - _start");
