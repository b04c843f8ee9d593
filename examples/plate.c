/* Heat spreads over a plate from a few sources, and probes read it. For the tutorial on loops.
 * Usage: plate SIDE STEPS */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static void spread(int side, const double *now, double *next)
{
    for (int y = 1; y < side - 1; y++)
        for (int x = 1; x < side - 1; x++) {
            int at = y * side + x;
            next[at] = 0.2 * (now[at] + now[at - 1] + now[at + 1] + now[at - side] + now[at + side]);
        }
}

static void add_heat(int count, const int *cells, double *plate)
{
    for (int i = 0; i < count; i++)
        plate[cells[i]] += 1;
}

static double read_probe(int count, const double *plate, double reading)
{
    for (int i = 0; i < count; i++)
        reading = sqrt(0.9 * reading * reading + plate[i]);
    return reading;
}

int main(int argc, char **argv)
{
    int side = argc > 1 ? atoi(argv[1]) : 200, steps = argc > 2 ? atoi(argv[2]) : 20;
    double *now = calloc(side * side, sizeof *now), *next = calloc(side * side, sizeof *next), reading = 0;
    int *sources = malloc(side * sizeof *sources);
    for (int i = 0; i < side; i++)
        sources[i] = i * side + 7 * i % side;
    for (int step = 0; step < steps; step++) {
        add_heat(side, sources, now);
        spread(side, now, next);
        reading = read_probe(side * side / 4, next, reading);
        double *old = now;
        now = next;
        next = old;
        if (step % 10 == 9)
            printf("step %d: %.4f\n", step + 1, reading);
    }
    free(now), free(next), free(sources);
}
