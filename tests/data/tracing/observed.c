/* Each loop's comment gives its verdict with a trace, and then words that its blockers or assumptions hold. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { N = 16 };
int distinct[N], repeated[N], counts[N], calls;
char letters[N];
double a[32 * N], b[N], rows[N][4], scratch[4], total[1];
jmp_buf escape;

void elsewhere_pure(double *out, int i);
void elsewhere_counting(void);
void elsewhere_printing(int i);
void elsewhere_jumping(int i), elsewhere_adding(double *values);

void add(double *to, double *from)
{
    for (int i = 0; i < N; i++) // no: broke the assumption that `to` does not overlap `from`
        to[i] += from[i];
}

void add_apart(double *to, double *from)
{
    for (int i = 0; i < N; i++) // proven: does not overlap
        to[i] += from[i];
}

void visit(int node)
{
    for (int child = 1; child <= 2; child++) // observed
        if (2 * node + child < N)
            visit(2 * node + child);
    b[node] = node;
}

int descend(int depth)
{
    int below = 0;
    for (int i = 0; i < 2; i++) // unknown: more than 30 other loops
        if (i && depth && !getenv("NO_SUCH_NAME"))
            below += descend(depth - 1);

    return below + 1;
}

double first_of(int count, ...)
{
    va_list rest;
    va_start(rest, count);
    double first = va_arg(rest, double);
    va_end(rest);
    return first;
}

int main(int argc, char **argv)
{
    for (int i = 0; i < N; i++) { // proven
        distinct[i] = 5 * i % N;
        repeated[i] = i / 2;
    }
    for (int i = 0; i < N; i++) // observed: other inputs
        a[distinct[i]] += i;
    for (int i = 0; i < N; i++) // no: `b` was written at line 68 and read at line 68
        b[repeated[i]] = 2 * b[repeated[i]] + 1;
    for (int i = 0; i < N; i++) // observed
        letters[distinct[i]] = 2 * letters[distinct[i]] + 1;
    for (int i = 0; i < N; i++) // no: (WAW)
        letters[repeated[i]] = i;
    for (int i = 0; i < N - 1; i++) // no: (WAR)
        a[distinct[i]] = a[distinct[i + 1]];
    for (int i = 0; i < N; i++) // observed
        memset(rows[distinct[i]], 0, sizeof *rows);
    for (int i = 0; i < N; i++) // no: `rows`
        memcpy(rows[distinct[i]], (char *)rows + (i ? 1 : 8), 2);
    for (int i = 0; i < N; i++) { // observed
        double *block = malloc(64);
        elsewhere_pure(block, i);
        b[i] = block[0];
        free(block);
    }
    for (int i = 0; i < N; i++) { // observed
        char *copy = strdup("text");
        copy[0] = i;
        letters[i] = copy[0] + copy[1];
        free(copy);
    }
    for (int i = 0; i < N; i++) { // observed
        double local[argc + 1];
        elsewhere_pure(local, i);
        b[i] = local[0] + first_of(1, 1.0);
    }
    for (int i = 0; i < N; i++) { // observed
        total[0] += b[i];
        a[distinct[i]] = 0;
    }
    for (int i = 0; i < N; i++) // no: `a`
        total[0] += a[repeated[i]] = a[repeated[i]] / 2 + 1;
    static struct { double sum, parts[N]; } held;
    for (int i = 0; i < N; i++) // unknown: cannot tell `held.parts`
        held.sum += held.parts[repeated[i]] = held.parts[repeated[i]] / 2 + 1;
    double *blocks[2] = {calloc(8, 1), calloc(8, 1)};
    for (int i = 0; i < 2; i++) { // no: (WAR)
        b[i] = i ? 0 : *blocks[distinct[0] + 1];
        elsewhere_pure(a + i, i);
        free(blocks[i]);
    }
    for (int i = 0; i < N; i++) // no: `calls` was written at elsewhere.c
        elsewhere_counting();
    for (int i = 0; i < 2; i++) // no: input or output
        elsewhere_printing(i);
    for (int i = 0; i < argc; i++) // unknown: never took it through two iterations
        a[repeated[i]] = 1;
    if (!setjmp(escape))
        for (int i = 0; i < 10; i++)
            elsewhere_jumping(i);
    for (int i = 0; i < N; i++) // observed
        counts[distinct[i]] = i;
    elsewhere_adding(a);
    add_apart(a, b);
    visit(0);
    printf("%d %g %d\n", descend(40), total[0] + a[N] + b[3], letters[2]);
    return argv[1] != NULL;
}
