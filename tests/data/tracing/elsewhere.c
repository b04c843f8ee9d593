/* Functions that the analysis of observed.c cannot see into. It does not follow a weak one. */
#include <setjmp.h>
#include <stdio.h>

extern int calls;
extern jmp_buf escape;
void add(double *to, double *from);

__attribute__((weak)) void elsewhere_pure(double *out, int i)
{
    double parts[2];
    parts[i & 1] = i;
    out[0] = parts[i & 1];
}

__attribute__((weak)) void elsewhere_counting(void)
{
    calls++;
}

void elsewhere_printing(int i)
{
    printf("%d\n", i);
}

void elsewhere_jumping(int i)
{
    if (i == 3)
        longjmp(escape, 1);
}

void elsewhere_adding(double *values)
{
    add(values + 1, values);
}
