/* Runs the stages that its argument spells, such as "abca". Each letter always executes the same instructions.
 * A capital is the same code on more data. With -DINLINED they are all loops of main. */
#include <stdint.h>
#include <stdlib.h>

#ifdef INLINED
#define STAGE static inline __attribute__((always_inline))
#else
#define STAGE __attribute__((noinline))
#endif

enum { WORDS = 1 << 20 };
static uint32_t words[WORDS];
static double grid[128][128];
static volatile uint32_t sink;

static int by_value(const void *one, const void *other)
{
    return (*(const uint32_t *)one > *(const uint32_t *)other) - (*(const uint32_t *)one < *(const uint32_t *)other);
}

__attribute__((noinline)) uint32_t mix(uint32_t value)
{
    for (int round = 0; round < 6; round++)
        value = (value ^ value >> 15) * 2246822519u;
    return value;
}

STAGE void walk(uint32_t mask)
{
    uint32_t place = 0;
    for (int step = 0; step < 1500000; step++)
        words[place = (place * 1664525 + 1013904223) & mask] += step;
}

STAGE void smooth(void)
{
    for (int sweep = 0; sweep < 70; sweep++)
        for (int i = 1; i < 127; i++)
            for (int j = 1; j < 127; j++)
                grid[i][j] = (grid[i - 1][j] + grid[i + 1][j] + grid[i][j - 1] + grid[i][j + 1] + 1) / 4;
}

STAGE void sort_words(void)
{
    for (uint32_t i = 0; i < 30000; i++)
        words[i] = i * 2654435761u;
    qsort(words, 30000, sizeof *words, by_value);
}

STAGE void encode(void)
{
    for (uint32_t i = 0; i < 200000; i++)
        words[i & 1023] = mix(i);
}

STAGE void verify(void)
{
    for (uint32_t i = 0; i < 250000; i++)
        sink += mix(sink + i) & 1;
}

STAGE void collatz(void)
{
    for (uint32_t start = 1; start < 14000; start++)
        for (uint64_t value = start; value > 1; sink++)
            value = value & 1 ? 3 * value + 1 : value / 2;
}

int main(int argc, char **argv)
{
    for (const char *letter = argv[argc - 1]; *letter; letter++) {
        if (*letter == 'a' || *letter == 'A')
            walk(*letter == 'a' ? 1023 : WORDS - 1);
        else if (*letter == 'b')
            smooth();
        else if (*letter == 'c')
            sort_words();
        else if (*letter == 'd')
            encode();
        else if (*letter == 'e')
            verify();
        else if (*letter == 'f')
            collatz();
    }
    return grid[5][5] < 0;
}
