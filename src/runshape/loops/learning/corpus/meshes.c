#include "corpus.h"

enum { NODES = 300, TRIANGLES = 400, EDGES = 900, BASIS = 6 };
static int corners[TRIANGLES][3], ends[EDGES][2], marked[TRIANGLES];
static double x[NODES], y[NODES], field[NODES], force[NODES], area[TRIANGLES], mean[TRIANGLES];
static double shape[BASIS][BASIS], modes[TRIANGLES][BASIS], values[TRIANGLES][BASIS];

static void measure(void)
{
    for (int t = 0; t < TRIANGLES; t++) {
        int a = corners[t][0], b = corners[t][1], c = corners[t][2];
        area[t] = 0.5 * fabs((x[b] - x[a]) * (y[c] - y[a]) - (x[c] - x[a]) * (y[b] - y[a]));
    }
}

static void average_corners(int triangles)
{
    for (int t = 0; t < triangles; t++) {
        mean[t] = 0;
        for (int k = 0; k < 3; k++)
            mean[t] += field[corners[t][k]] / 3;
    }
}

static void assemble(void)
{
    for (int node = 0; node < NODES; node++)
        force[node] = 0;
    for (int t = 0; t < TRIANGLES; t++)
        for (int k = 0; k < 3; k++)
            force[corners[t][k]] += area[t] * mean[t];
}

static void exchange_along_edges(int edges)
{
    for (int e = 0; e < edges; e++) {
        int from = ends[e][0], to = ends[e][1];
        double flow = 0.1 * (field[from] - field[to]);
        force[from] -= flow;
        force[to] += flow;
    }
}

static void evaluate_modes(void)
{
    for (int t = 0; t < TRIANGLES; t++)
        for (int point = 0; point < BASIS; point++) {
            double sum = 0;
            for (int mode = 0; mode < BASIS; mode++)
                sum += shape[point][mode] * modes[t][mode];
            values[t][point] = sum;
        }
}

static int number_for_refining(double limit)
{
    int count = 0;
    for (int t = 0; t < TRIANGLES; t++)
        marked[t] = area[t] * mean[t] > limit ? ++count : 0;
    return count;
}

static double total_length(void)
{
    double length = 0;
    for (int e = 0; e < EDGES; e++)
        length += hypot(x[ends[e][0]] - x[ends[e][1]], y[ends[e][0]] - y[ends[e][1]]);
    return length;
}

int main(void)
{
    FILL_INTS(corners, NODES), FILL_INTS(ends, NODES), FILL_DOUBLES(x), FILL_DOUBLES(y), FILL_DOUBLES(field);
    FILL_DOUBLES(shape), FILL_DOUBLES(modes);
    measure();
    average_corners(TRIANGLES);
    assemble();
    exchange_along_edges(EDGES);
    evaluate_modes();
    kept = number_for_refining(0.03) + total_length();
}
