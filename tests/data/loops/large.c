/* Slices of arrays, tables of rows and lent scratch space. The comments are as in verdicts.c. */
#include <stdio.h>
#include <stdlib.h>

double cube[8][8][8], line[8];

void slices(int n)
{
    for (int j = 0; j < n; j++)  // proven; ; in-bounds
        for (int i = 1; i < n; i++)  // no
            cube[i][j][n - 1] = cube[i - 1][j][n - 1] * cube[i][j][n - 2] + 1;
    for (int j = 0; j < 7; j++)  // no
        for (int i = 1; i < 8; i++)  // proven
            cube[i][j][0] = 2 * cube[i - 1][j + 1][0] + 1;
    for (int i = 0; i < 7; i++)  // no
        for (int k = 0; k < 9; k++)  // proven
            ((double *)cube[0][i])[k] = i;
    for (int j = 0; j < 8; j++)  // no
        for (int i = 0; i < 8; i++)  // proven
            cube[i][j][0] = 2 * cube[j][i][0] + 1;
}

void borders(double ***u, int n)
{
    for (int i = 0; i < n; i++)  // proven; ; separate-rows
        for (int k = 0; k < n; k++) {  // proven; ; separate-rows
            u[i][n - 1][k] = u[i][1][k];
            u[i][0][k] = u[i][n - 2][k];
        }
}

static void coarsen(double **to, double **from, int n)
{
    for (int i = 0; i < n; i++) to[i][i] = from[i + 1][i];  // proven; ; no-overlap separate-rows
}

static void shift(double **to, double **from, int n)
{
    for (int i = 0; i < n; i++) to[i][i] = from[i + 1][i];  // unknown
}

void levels(double ***grids, int k, int m, int n)
{
    coarsen(grids[k - 1], grids[k], n);
    shift(grids[m], grids[k], n);
}

static void fill(double *to, int n, double value)
{
    if (n > 4) {
        printf("too long\n");
        exit(1);
    }
    for (int i = 0; i < 4; i++) to[i] = value + i;  // proven
}

static void keep(double **place, double *address) { *place = address; }

void lent(int n)
{
    double borrowed[4], held[4], *other;
    fill(borrowed, n, 0);
    for (int i = 0; i < 8; i++) {  // proven; private(borrowed); no-abort
        fill(borrowed, n, i);
        line[i] = borrowed[i & 3];
    }
    keep(&other, held);
    for (int i = 0; i < 8; i++) {  // proven; -; no-abort
        fill(held, n, i);
        line[i] = other[i & 3];
    }
}
