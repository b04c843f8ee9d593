/* As observed.c, for what the analysis and the tracer cannot both see. A pragma's clauses count as its words.
 * hidden_callees.c is traced, and hidden_library.c is not. */
#include <errno.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { N = 32 };
int distinct[N], repeated[N], a[N], b[N], bins[1024], counter, peak, hits, shared;
static int mine;
double in[N], out[N], work[4];
char text[N + 1], words[N][4];
_Thread_local int own;
jmp_buf escape;

void library_add(int *total, int value), library_each(void (*visit)(int), int value);
int far_square(int), far_own(void), far_listed(void), far_volatile(void), far_assembly(int), far_rounding(void);
int far_shared(void), far_random(unsigned *seed), far_pair(const int *pair), far_errno(int);
void far_fill(double *cells, int value), far_add(int *total, int value), far_step(int *state), far_count(void);
void far_set_listed(int), far_print(FILE *file), far_leave(int);

static int compare(const void *one, const void *other)
{
    return *(const int *)one - *(const int *)other;
}

static void visit(int i)
{
    b[i] = i;
}

static void untraced(int (*pointer)(int))
{
    int total = 0;
    unsigned seed = 1;
    char line[16];
    for (int i = 0; i < N; i++) // unknown: `library_add`, whose effects the tracer cannot see
        library_add(&total, i);
    for (int i = 0; i < N; i++) // unknown: `library_each`
        library_each(visit, i);
    for (int i = 0; i < N; i++) // unknown: `snprintf`
        a[i] = snprintf(line, sizeof line, "%d", i);
    for (time_t i = 0; i < N; i++) // unknown: `gmtime`
        a[i] += gmtime(&i)->tm_sec;
    for (int i = 0; i < N - 2; i++) // unknown: `qsort`
        qsort(bins, i == 3 ? 4 : 0, sizeof *bins, compare);
    for (int i = 0; i < N; i++) // unknown: a function pointer, whose effects
        a[i] += pointer(i);
    for (int i = 0; i < N; i++) // unknown: `errno`
        errno = 0, a[i] += strtol("12", NULL, 10) + errno;
    for (int i = 0; i < N; i++) // unknown: setjmp`
        b[i] = setjmp(escape);
    for (int i = 0; i < N; i++) // no: `seed`
        b[i] += far_random(&seed) % 9;
    for (int i = 0; i < N; i++) // no: `text`
        text[distinct[i]] = 'a', b[i] += strlen(text);
    for (int i = 1; i < N; i++) // no: `words`
        words[distinct[i]][0] = 'a' + i % 3, b[i] += memcmp(words[distinct[i - 1]], "b", 1) < 0;
    for (int i = 0; i < N; i++) // observed
        words[distinct[i]][1] = 'x', b[i] += strcmp(words[distinct[i]], "ax") == 0;
    for (int i = 0; i < N; i++) // unknown: `puts`
        if (distinct[i] == 5)
            puts("once");
    for (int i = 0; i < N; i++) // no: input or output
        if (distinct[i] < 2)
            printf("%d\n", i);
    FILE *files[2] = {tmpfile(), tmpfile()};
    for (int i = 0; i < 2; i++) // unknown: `fputs`
        far_print(files[i]);
    for (int i = 0; i < N; i++) // unknown: a clause on `line`
        sprintf(line, "%d", i), a[i] += line[0], line[0] = 0;
    printf("%d\n", total);
}

static void callees(int (*pointer)(int))
{
    double cells[4];
    int total = 0, state = 1;
    own = 3, far_set_listed(4);
    for (int i = 0; i < N; i++) // observed: errno
        a[i] += pointer(i);
    for (int i = 0; i < N; i++) // observed
        a[i] += far_pair((int[]){i, 2});
    for (int i = 0; i < N; i++) // unknown: the thread-local `own`
        a[i] += far_own();
    for (int i = 0; i < N; i++) // unknown: the thread-local `listed`
        a[i] += far_listed();
    for (int i = 0; i < N; i++) // unknown: volatile
        a[i] += far_volatile();
    for (int i = 0; i < N; i++) // unknown: inline assembly
        a[i] += far_assembly(i);
    for (int i = 0; i < N; i++) // unknown: llvm.
        a[i] += far_rounding();
    for (int i = 0; i < N; i++) // unknown: each thread has its own
        a[i] += far_errno(i);
    for (int i = 0; i < N; i++) // unknown: atomic
        far_count();
    for (int i = 0; i < N; i++) // unknown: which the functions that it calls may also use
        shared = i, a[i] += far_shared();
    for (int i = 0; i < N; i++) // unknown: which the functions that it calls may also use
        shared += i, a[i] += far_shared();
    for (int i = 0; i < N; i++) // observed: reduction(+:mine)
        mine += far_square(i);
    for (int i = 0; i < N; i++) // unknown: a clause on `cells` may remove
        far_fill(cells, i), out[i] += cells[1];
    for (int i = 0; i < N; i++) // unknown: a reduction over
        far_add(&total, i);
    for (int i = 0; i < N; i++) // no: (RAW)
        far_step(&state);
    printf("%d %d %d\n", total, state, mine);
}

static void clauses(int *heap)
{
    double t[4], set[4] = {1, 2, 3, 4}, carried[4] = {0};
    for (int i = 0; i < N; i++) { // observed: for private(t)
        t[repeated[i]] = in[i];
        out[i] += t[repeated[i]] * 2;
    }
    for (int i = 0; i < N; i++) { // observed: firstprivate(set)
        set[repeated[i] & 1] = in[i];
        out[i] += set[repeated[i] & 1] + set[3];
    }
    for (int i = 0; i < N; i++) { // no: `carried`
        carried[repeated[i]] = in[i];
        out[i] += carried[0];
    }
    for (int i = 0; i < N; i++) { // unknown: a private `work` may remove
        work[repeated[i]] = in[i];
        out[i] += work[repeated[i]];
    }
    for (int i = 0; i < N; i++) // observed: reduction(+:bins)
        bins[repeated[i]] += i;
    for (int i = 0; i < N; i++) // unknown: a reduction over `heap`
        heap[repeated[i]] += i;
    for (int i = 0; i < N; i++) // unknown: a reduction over `peak`
        if (distinct[i] > peak)
            peak = distinct[i];
    for (int i = 0; i < N; i++) // unknown: a private `shared`
        if (repeated[i])
            shared = i;
    for (int i = 0; i < N; i++) // unknown: a private `b`
        for (int j = 0; j <= i; j++)
            b[distinct[j]] = i;
    for (int i = 4; i > 1; i--) // unknown: a private `work`
        for (int j = 0; j < i && repeated[j] < 3; j++)
            work[j & 1] = i;
    for (int i = 0; i < N; i++) // no: (WAW)
        b[repeated[i]] = i;
    for (counter = 0; counter < N; counter++) // unknown: linear(counter)
        b[counter]++;
}

int main(void)
{
    for (int i = 0; i < N; i++)
        distinct[i] = 5 * i % N, repeated[i] = i % 4, in[i] = i;
    untraced(abs), callees(far_square), clauses(calloc(4, sizeof(int)));
    for (int i = 0; i < N; i++)
        printf("%d %d %g %d\n", a[i], b[i], out[i], bins[i % 4]);
    for (int i = 0; i < N; i++) // unknown: ended the program with `exit`
        far_leave(i);
}
