/* Writes what `cpuid` answers, as rows of six 32-bit numbers; see processor.h. It is run under Valgrind,
 * whose answers the translator then gives. It has no C library, so that it starts quickly there. */
#include <asm/unistd.h>
#include <cpuid.h>
#include <stdint.h>

enum { BASIC_LEAVES = 32, EXTENDED_LEAVES = 16, SUBLEAVES = 5, NO_LEAF = 0x40000000 };
#define FIRST_EXTENDED 0x80000000

static uint32_t rows[(BASIC_LEAVES + EXTENDED_LEAVES + 1) * SUBLEAVES][6], count;

static void ask(uint32_t leaf)
{
    for (uint32_t subleaf = 0; subleaf < SUBLEAVES; subleaf++) {
        uint32_t *row = rows[count++];
        row[0] = leaf;
        row[1] = subleaf;
        __cpuid_count(leaf, subleaf, row[2], row[3], row[4], row[5]);
    }
}

__attribute__((force_align_arg_pointer)) void _start(void)
{
    for (uint32_t i = 0; i < BASIC_LEAVES + EXTENDED_LEAVES; i++)
        ask(i < BASIC_LEAVES ? i : FIRST_EXTENDED + i - BASIC_LEAVES);
    ask(NO_LEAF);
    long call = __NR_write;
    __asm__ volatile("syscall" : "+a"(call) : "D"(1), "S"(rows), "d"(sizeof rows) : "rcx", "r11", "memory");
    __asm__ volatile("syscall" : : "a"(__NR_exit_group), "D"(0));
}
