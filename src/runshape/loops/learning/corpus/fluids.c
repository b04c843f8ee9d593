#include "corpus.h"

enum { CELLS = 700, SIDE = 26, WAYS = 5 };
static double density[CELLS], momentum[CELLS], energy[CELLS], pressure[CELLS], flux[CELLS], slope[CELLS];
static double streams[WAYS][SIDE][SIDE], u[SIDE][SIDE], v[SIDE][SIDE], carried[SIDE][SIDE];

static void equation_of_state(int cells, double gamma)
{
    for (int i = 0; i < cells; i++)
        pressure[i] = (gamma - 1) * (energy[i] - 0.5 * momentum[i] * momentum[i] / density[i]);
}

static double stable_step(int cells)
{
    double step = 1;
    for (int i = 0; i < cells; i++) {
        double speed = fabs(momentum[i] / density[i]) + sqrt(fabs(pressure[i]) / density[i]);
        if (1 / speed < step)
            step = 1 / speed;
    }
    return step;
}

static void limit_slopes(const double *q, double *limited, int cells)
{
    for (int i = 1; i < cells - 1; i++) {
        double left = q[i] - q[i - 1], right = q[i + 1] - q[i];
        if (left * right <= 0)
            limited[i] = 0;
        else
            limited[i] = 2 * left * right / (left + right);
    }
}

static void conserve(double step)
{
    for (int i = 0; i < CELLS - 1; i++)
        flux[i] = 0.5 * (momentum[i] + momentum[i + 1]) - (density[i + 1] - density[i] - slope[i]);
    for (int i = 1; i < CELLS - 1; i++)
        density[i] -= step * (flux[i] - flux[i - 1]);
}

static void collide(double rate)
{
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++) {
            double mass = 0;
            for (int way = 0; way < WAYS; way++)
                mass += streams[way][y][x];
            for (int way = 0; way < WAYS; way++)
                streams[way][y][x] += rate * (mass / WAYS - streams[way][y][x]);
        }
}

static void trace_back(void)
{
    for (int y = 1; y < SIDE - 2; y++)
        for (int x = 1; x < SIDE - 2; x++) {
            double from_x = x - u[y][x], from_y = y - v[y][x];
            int i = from_x, j = from_y;
            double part = from_x - i;
            carried[y][x] = (1 - part) * streams[0][j][i] + part * streams[0][j][i + 1];
        }
}

static void reflect_at_walls(void)
{
    for (int k = 0; k < SIDE; k++) {
        u[k][0] = -u[k][1];
        v[0][k] = -v[1][k];
    }
}

static void settle_column(double weight)
{
    for (int i = 1; i < CELLS; i++)
        pressure[i] = pressure[i - 1] * exp(-weight / energy[i]);
}

int main(void)
{
    FILL_DOUBLES(density), FILL_DOUBLES(momentum), FILL_DOUBLES(energy), FILL_DOUBLES(streams);
    FILL_DOUBLES(u), FILL_DOUBLES(v);
    equation_of_state(CELLS, 1.4);
    limit_slopes(density, slope, CELLS);
    conserve(stable_step(CELLS));
    collide(0.6);
    trace_back();
    reflect_at_walls();
    settle_column(1e-4);
}
