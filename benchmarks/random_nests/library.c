/* Code that neither the analysis nor the tracer can see. */
#include "nests.h"

unsigned library_state;

void library_put(unsigned *place, unsigned value)
{
    *place = value;
}

void library_apply(void (*function)(unsigned *, unsigned), unsigned *place, unsigned value)
{
    function(place, value);
}

unsigned library_get(const unsigned *place)
{
    return *place;
}

unsigned library_next(void)
{
    return library_state = 5 * library_state + 1;
}
