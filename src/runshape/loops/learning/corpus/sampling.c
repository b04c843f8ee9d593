#include "corpus.h"

enum { WALKERS = 200, STEPS = 30, DRAWS = 1000, BINS = 40, SIDE = 24 };
static double uniform[DRAWS], normal[DRAWS], ends[WALKERS], edges[BINS], estimates[BINS];
static int spins[SIDE][SIDE], drawn[DRAWS], deck[DRAWS];

static double next_uniform(uint64_t *state)
{
    *state = *state * 2862933555777941757u + 3037000493u;
    return (*state >> 11) * 0x1p-53;
}

static void draw_uniforms(uint64_t seed)
{
    for (int i = 0; i < DRAWS; i++)
        uniform[i] = next_uniform(&seed);
}

static void draw_normals(void)
{
    for (int i = 0; i < DRAWS; i += 2) {
        double radius = sqrt(-2 * log(uniform[i])), angle = 6.283185307 * uniform[i + 1];
        normal[i] = radius * cos(angle);
        normal[i + 1] = radius * sin(angle);
    }
}

static void walk(int walkers, int steps)
{
    for (int w = 0; w < walkers; w++) {
        uint64_t state = w;
        double place = 1;
        for (int step = 0; step < steps; step++)
            place += 0.1 * place * (next_uniform(&state) - 0.5);
        ends[w] = place;
    }
}

static double run_chain(void)
{
    double here = 0, sum = 0;
    for (int i = 0; i < DRAWS; i++) {
        double there = here + normal[i];
        if (uniform[i] < exp(here * here - there * there))
            here = there;
        sum += here;
    }
    return sum;
}

static void draw_from_table(void)
{
    for (int bin = 0; bin < BINS; bin++)
        edges[bin] = (bin + 1.0) / BINS;
    for (int i = 0; i < DRAWS; i++) {
        int low = 0, high = BINS - 1;
        while (low < high) {
            int middle = (low + high) >> 1;
            if (edges[middle] < uniform[i])
                low = middle + 1;
            else
                high = middle;
        }
        drawn[i] = low;
    }
}

static void flip_spins(void)
{
    for (int y = 1; y < SIDE - 1; y++)
        for (int x = 1; x < SIDE - 1; x++) {
            int around = spins[y - 1][x] + spins[y + 1][x] + spins[y][x - 1] + spins[y][x + 1];
            spins[y][x] = 4 * uniform[y * SIDE + x] < around;
        }
}

static void shuffle(void)
{
    for (int i = 1; i < DRAWS; i++) {
        int other = uniform[i] * i;
        deck[i] = deck[other];
        deck[other] = i;
    }
}

static void estimate_density(void)
{
    for (int bin = 0; bin < BINS; bin++)
        for (int w = 0; w < WALKERS; w++)
            estimates[bin] += exp(-50 * (ends[w] - edges[bin]) * (ends[w] - edges[bin]));
}

int main(void)
{
    FILL_INTS(spins, 2);
    draw_uniforms(7);
    draw_normals();
    walk(WALKERS, STEPS);
    draw_from_table();
    flip_spins();
    shuffle();
    estimate_density();
    kept = run_chain();
}
