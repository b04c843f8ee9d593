/* OpenMP's routines for a team of one thread. A traced build ignores the pragmas, and calls these instead. */
#include "tracer.h"

#include <stdlib.h>
#include <time.h>

/* A program may take another path if it can have more threads, though its team here has one. */
static int most_threads(void)
{
    const char *given = getenv("RUNSHAPE_TRACE_THREADS");
    return given && atoi(given) > 1 ? atoi(given) : 1;
}

#define GIVES(name, value)                                                                                   \
    LT_EXPORT int runshape_omp_##name(void)                                                                  \
    {                                                                                                        \
        return value;                                                                                        \
    }

GIVES(get_thread_num, 0)
GIVES(get_num_threads, 1)
GIVES(get_max_threads, most_threads())
GIVES(get_thread_limit, 1)
GIVES(get_num_procs, 1)
GIVES(in_parallel, 0)
GIVES(get_dynamic, 0)
GIVES(get_level, 0)
GIVES(get_num_devices, 0)
GIVES(is_initial_device, 1)

LT_EXPORT void runshape_omp_set_num_threads(int threads)
{
    (void)threads;
}

LT_EXPORT void runshape_omp_set_dynamic(int is_dynamic)
{
    (void)is_dynamic;
}

LT_EXPORT double runshape_omp_get_wtime(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec + 1e-9 * now.tv_nsec;
}
