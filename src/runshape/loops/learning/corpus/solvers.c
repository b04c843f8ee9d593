#include "corpus.h"
#include <stdlib.h>

typedef struct {
    int size;
    double *values;
} vector;

static vector made(int size)
{
    vector v = {size, malloc(size * sizeof(double))};
    fill_doubles(v.values, size);
    return v;
}

static double inner(const vector *a, const vector *b)
{
    double sum = 0;
    for (int i = 0; i < a->size; i++)
        sum += a->values[i] * b->values[i];
    return sum;
}

static void descend(vector *x, vector *rest, int rounds)
{
    for (int round = 0; round < rounds; round++) {
        double step = 0.5 / (1 + inner(rest, rest));
        for (int i = 0; i < x->size; i++) {
            x->values[i] += step * rest->values[i];
            rest->values[i] *= 1 - step;
        }
    }
}

static void coarsen(int n, const double *fine, double *coarse)
{
    for (int i = 1; i < n / 2; i++)
        coarse[i] = 0.25 * (fine[2 * i - 1] + fine[2 * i + 1]) + 0.5 * fine[2 * i];
}

static void refine(int n, const double *coarse, double *fine)
{
    for (int i = 0; i < n / 2 - 1; i++) {
        fine[2 * i] += coarse[i];
        fine[2 * i + 1] += 0.5 * (coarse[i] + coarse[i + 1]);
    }
}

static void sweep_band(int n, int band, const double *matrix, double *x)
{
    for (int row = band; row < n; row++) {
        double sum = x[row];
        for (int k = 1; k <= band; k++)
            sum -= 0.1 * matrix[row * band + k - 1] * x[row - k];
        x[row] = sum;
    }
}

static void scale_columns(int rows, int columns, double *matrix)
{
    for (int column = 0; column < columns; column++) {
        double size = 0;
        for (int row = 0; row < rows; row++)
            size += fabs(matrix[row * columns + column]);
        for (int row = 0; row < rows; row++)
            matrix[row * columns + column] /= size;
    }
}

static double bisect(double target)
{
    double low = 0, high = 4;
    while (high - low > 1e-12) {
        double middle = (low + high) / 2;
        if (middle * middle * middle < target)
            low = middle;
        else
            high = middle;
    }
    return low;
}

static void divide_differences(int n, const double *at, double *table)
{
    for (int order = 1; order < n; order++)
        for (int i = n - 1; i >= order; i--)
            table[i] = (table[i] - table[i - 1]) / (order + at[i]);
}

int main(int argc, char **argv)
{
    int n = argc > 1 ? atoi(argv[1]) : 480;
    vector x = made(n), rest = made(n), matrix = made(4 * n);
    descend(&x, &rest, 6);
    coarsen(n, x.values, rest.values);
    refine(n, rest.values, x.values);
    sweep_band(n, 4, matrix.values, x.values);
    scale_columns(n / 8, 32, matrix.values);
    divide_differences(30, x.values, rest.values);
    kept = bisect(5);
}
