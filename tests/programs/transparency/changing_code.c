/* Runs code that it writes, in each of the ways that compilers at run time do, and prints the results. */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { ALL = PROT_READ | PROT_WRITE | PROT_EXEC, PRIVATE = MAP_PRIVATE | MAP_ANONYMOUS };

static void write_function(char *at, int result)
{
    memcpy(at, "\xb8....\xc3", 6); /* mov $result, %eax; ret */
    memcpy(at + 1, &result, 4);
}

__attribute__((noipa)) static long sum_of(void *function, int times)
{
    long sum = 0;
    while (times--)
        sum += ((int (*)(void))function)();
    return sum;
}

__attribute__((noipa, aligned(4096))) static int compiled(void)
{
    __asm__ volatile(".skip 8, 0x90");
    return 1;
}

static void *until_changed(void *function)
{
    while (!sum_of(function, 1)) {
    }
    return NULL;
}

int main(void)
{
    /* Too far from everything else for an operand that is relative to rip. */
    char *far = mmap((void *)(1L << 44), 4096, ALL, PRIVATE, -1, 0);
    char *toggled = mmap(NULL, 4096, PROT_NONE, PRIVATE, -1, 0);
    int file = memfd_create("code", 0);
    ftruncate(file, 4096);
    char *written = mmap(NULL, 4096, PROT_WRITE, MAP_SHARED, file, 0);
    char *run = mmap(NULL, 4096, PROT_EXEC | PROT_READ, MAP_SHARED, file, 0);
    for (int turn = 1; turn <= 3; turn++) {
        /* call 1f; add 2f(%rip), %eax; ret; 1: */
        memcpy(far, "\xe8\x07\0\0\0\x03\x05\x08\0\0\0\xc3", 12);
        write_function(far + 12, turn), memcpy(far + 19, &(int){100 * turn}, 4);
        mprotect(toggled, 4096, PROT_WRITE), write_function(toggled, turn);
        mprotect(toggled, 4096, PROT_READ | PROT_EXEC);
        write_function(written, turn);
        printf("%ld %ld %ld %ld\n", sum_of(far, 9), sum_of(toggled, 9), sum_of(run, 9), sum_of(compiled, 9));
        mprotect(compiled, 4096, ALL), write_function((char *)compiled, 10 * turn);
        mprotect(compiled, 4096, PROT_READ | PROT_EXEC);
    }

    /* A JVM sets the flag that checks alignment, to see whether it can. */
    memcpy(far + 33, "\x9c\x81\x0c\x24\0\0\x04\0\x9d\xeb\x01\x90\x9c\x81\x34\x24\0\0\x04\0\x9d", 21);
    write_function(far + 54, 6);
    printf("%ld\n", sum_of(far + 33, 2));

    pthread_t thread;
    write_function(far, 0);
    pthread_create(&thread, NULL, until_changed, far), usleep(20000);
    far[1] = 1;
    pthread_join(thread, NULL);
}
