/* An indirect call that goes one way 49 times in 50, and a branch that is taken once in 16.
 * With LATER it is the next release: some code is added, and a function is renamed. */
#include <stdio.h>
#include <stdlib.h>

#define KEPT __attribute__((noinline))
#ifdef LATER
#define turn next_turn
#endif

volatile unsigned seen, divisor = 3;

KEPT unsigned often(unsigned x) { return x * 5 + 1; }
KEPT unsigned rarely(unsigned x) { return x / 7 + 3; }
KEPT void note(unsigned x) { seen = x; }
unsigned (*volatile operations[2])(unsigned) = {often, rarely};

KEPT unsigned turn(unsigned x, unsigned i)
{
    x = operations[i % 50 == 0](x);
    if (i % 16 == 0)
        note(x);
    return x;
}

KEPT unsigned work(unsigned turns)
{
    unsigned x = 1;
    for (unsigned i = 0; i < turns; i++) {
#ifdef LATER
        if (divisor == 0)
            puts("never");
#endif
        x = turn(x, i);
    }
    return x;
}

int main(int argc, char **argv)
{
    printf("%u\n", work(argc > 1 ? atoi(argv[1]) : 40000000));
    return 0;
}
