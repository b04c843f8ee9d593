/* What the generated nests use. elsewhere.c is traced, while library.c and harness.c are not. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SIZE = 1024, MIDDLE = SIZE / 2, SIDE = 32, DATA = 64 };

/* These mean the same to brute_force.py. */
#define QUOTIENT(x, y) ((x) / (y))
#define REMAINDER(x, y) ((x) % (y))
#define INT(x) ((int)(x))
#define OFFSET(x) ((int)((x) - (b + MIDDLE)))

extern union both {
    unsigned a[SIZE];
    unsigned short half[2 * SIZE];
} both;
extern unsigned b[SIZE], grid[SIDE][SIDE], bins[DATA], work[4], g, peak, hits;
extern int pick[DATA], flag[DATA];
extern char text[5];
extern FILE *sink;
extern _Thread_local unsigned own;
extern void (*put_through)(unsigned *, unsigned);

void far_put(unsigned *place, unsigned value), far_add(unsigned *place, unsigned value);
void far_set(unsigned value), far_bump(unsigned value);
unsigned far_get(const unsigned *place), far_mix(unsigned value), far_peek(void), far_own(void);

void library_put(unsigned *place, unsigned value);
void library_apply(void (*function)(unsigned *, unsigned), unsigned *place, unsigned value);
unsigned library_get(const unsigned *place), library_next(void);
extern unsigned library_state;

static inline void put(unsigned *place, unsigned value)
{
    *place = value;
}

static inline unsigned get(const unsigned *place)
{
    return *place;
}

static inline void bump(unsigned value)
{
    g += value;
}

typedef unsigned nest(int n, int m, int lo, int w, unsigned *p);

/* A nest on one input. With `parallel`, the same with a pragma on the loop at `line`. */
struct trial {
    nest *serial, *parallel;
    int line, n, m, lo, w, data;
};
extern const struct trial trials[];
extern const int picks[][DATA], flags[][DATA];
