/* A serial stage, then two parallel loops. Two threads may also spin at a barrier of their own. */
#include <pthread.h>
#include <stdio.h>

enum { SIZE = 400000 };
static double a[SIZE], b[SIZE];
static volatile int is_released;

__attribute__((noipa)) void serial(void)
{
    for (int round = 0; round < 4; round++)
        for (int i = 1; i < SIZE; i++)
            b[i] = b[i - 1] * 0.5 + i;
}

__attribute__((noipa)) void *spin(void *unused)
{
    while (!is_released) {
#ifdef __x86_64__
        __builtin_ia32_pause();
#elif defined __aarch64__
        __asm__ volatile("yield");
#else
        __asm__ volatile(".word 0x0100000f");
#endif
    }
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t spinner;
    if (argc > 1)
        pthread_create(&spinner, NULL, spin, argv);
    serial();
    is_released = 1;
    for (int round = 0; round < 12; round++) {
#pragma omp parallel for
        for (int i = 0; i < SIZE; i++)
            a[i] = a[i] * 0.5 + b[i];
    }
#pragma omp parallel for schedule(dynamic, 1000)
    for (int i = 0; i < 4 * SIZE; i++)
        if (a[i * 4099L % SIZE] < 0)
            puts("never");
    printf("%g\n", a[7]);
}
