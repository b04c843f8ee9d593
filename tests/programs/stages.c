/* Spends the given CPU times in named stages: "stages a0.2 s0.3 b0.1". s sleeps; t runs b in a second thread.
 */
#include <pthread.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static volatile unsigned sink = 1;

static double cpu_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec + now.tv_nsec / 1e9;
}

__attribute__((noinline)) void stage_a(void)
{
    for (int i = 0; i < 200000; i++)
        sink = sink & 64 ? sink * 2654435761u + 1 : (sink >> 3) + i;
}

__attribute__((noinline)) void stage_b(void)
{
    for (int i = 0; i < 200000; i++)
        sink = 1000003 / (sink | 1) + i;
}

static void *spend(void *stage)
{
    const char *text = stage;
    double end = cpu_seconds() + atof(text + 1);
    do
        (*text == 'a' ? stage_a : stage_b)();
    while (cpu_seconds() < end);
    return NULL;
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        pthread_t thread;
        if (*argv[i] == 's')
            usleep(1e6 * atof(argv[i] + 1));
        else if (*argv[i] != 't')
            spend(argv[i]);
        else if (!pthread_create(&thread, NULL, spend, argv[i]))
            pthread_join(thread, NULL);
    }
    return 0;
}
