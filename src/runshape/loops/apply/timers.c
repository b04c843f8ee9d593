/* Times the loops of a trial build, and writes their seconds to $RUNSHAPE_TIMES at its end.
 * A loop within another that is being timed counts for the outer one. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static double seconds[RUNSHAPE_LOOPS], started;
static int running, is_taken;
static __thread int depth, is_owner;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + 1e-9 * time.tv_nsec;
}

void runshape_enter(int loop)
{
    if (depth++ || __atomic_load_n(&is_taken, __ATOMIC_RELAXED) || __atomic_exchange_n(&is_taken, 1, __ATOMIC_ACQUIRE))
        return;
    is_owner = 1;
    running = loop;
    started = now();
}

void runshape_leave(void)
{
    if (--depth || !is_owner)
        return;
    seconds[running] += now() - started;
    is_owner = 0;
    __atomic_store_n(&is_taken, 0, __ATOMIC_RELEASE);
}

/* As Fortran calls them. */
void runshape_enter_(const int *loop)
{
    runshape_enter(*loop);
}

void runshape_leave_(void)
{
    runshape_leave();
}

__attribute__((destructor)) static void write_times(void)
{
    const char *path = getenv("RUNSHAPE_TIMES");
    FILE *file = path ? fopen(path, "a") : NULL;
    if (!file)
        return;
    for (int loop = 0; loop < RUNSHAPE_LOOPS; loop++)
        fprintf(file, "%.9f\n", seconds[loop]);
    fclose(file);
}
