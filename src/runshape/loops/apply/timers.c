/* Times the loops of a trial build, and writes a line for each to $RUNSHAPE_TIMES at its end: its seconds, and
 * those of the serial code that follows it.
 * A loop within another that is being timed counts for the outer one. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static double seconds[RUNSHAPE_LOOPS], following_seconds[RUNSHAPE_LOOPS], marked;
static int latest = -1, is_taken;
static __thread int depth, is_owner;

static double seconds_since_mark(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    double before = marked;
    marked = time.tv_sec + 1e-9 * time.tv_nsec;
    return marked - before;
}

static void end_serial_code(void)
{
    double serial_seconds = seconds_since_mark();
    if (latest >= 0)
        following_seconds[latest] += serial_seconds;
}

void runshape_enter(int loop)
{
    if (depth++ || __atomic_load_n(&is_taken, __ATOMIC_RELAXED) || __atomic_exchange_n(&is_taken, 1, __ATOMIC_ACQUIRE))
        return;
    is_owner = 1;
    end_serial_code();
    latest = loop;
}

void runshape_leave(void)
{
    if (--depth || !is_owner)
        return;
    seconds[latest] += seconds_since_mark();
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
    end_serial_code();
    for (int loop = 0; loop < RUNSHAPE_LOOPS; loop++)
        fprintf(file, "%.9f %.9f\n", seconds[loop], following_seconds[loop]);
    fclose(file);
}
