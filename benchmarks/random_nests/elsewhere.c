/* Code that the analysis of a nest cannot see, and the tracer can. */
#include "nests.h"

void (*put_through)(unsigned *, unsigned) = far_put;

void far_put(unsigned *place, unsigned value)
{
    *place = value;
}

void far_add(unsigned *place, unsigned value)
{
    *place += value;
}

unsigned far_get(const unsigned *place)
{
    return *place;
}

unsigned far_mix(unsigned value)
{
    unsigned parts[2] = {1, 2};
    parts[value & 1] = value;
    return parts[0] * parts[1];
}

void far_set(unsigned value)
{
    g = value;
}

void far_bump(unsigned value)
{
    g += value;
}

unsigned far_peek(void)
{
    return g;
}

unsigned far_own(void)
{
    return own;
}
