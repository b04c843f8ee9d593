#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

extern _Thread_local int own;
extern int shared, hits;
static volatile int port = 2;
static int listed;
#pragma omp threadprivate(listed)

int far_square(int value) { return value * value; }
int far_pair(const int *pair) { return pair[0] * pair[1]; }
int far_own(void) { return own; }
int far_listed(void) { return listed; }
void far_set_listed(int value) { listed = value; }
int far_volatile(void) { return port; }
int far_shared(void) { return shared; }
int far_random(unsigned *seed) { return rand_r(seed); }
int far_errno(int value) { return errno = value; }
void far_count(void) { __atomic_fetch_add(&hits, 1, __ATOMIC_RELAXED); }
void far_fill(double *cells, int value) { cells[1] = value; }
void far_add(int *total, int value) { *total += value; }
void far_step(int *state) { *state = *state % 100 * 3 + 1; }
void far_print(FILE *file) { fputs(shared ? "some" : "none", file); }

int far_assembly(int value)
{
    __asm__("" : "+r"(value));
    return value;
}

int far_rounding(void)
{
#ifdef __clang__
    return __builtin_flt_rounds() != 1;
#else
    return 0;
#endif
}

void far_leave(int value)
{
    if (value == 9)
        exit(0);
}
