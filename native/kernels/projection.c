/* Random projection of sparse rows. The matrix is never stored: its entries are hashed as they are needed. */
#include <string.h>

#include "common.h"

enum { BLOCK = 16 };

/* Sums one row's values into BLOCK dimensions. The matrix's entries are odd 16-bit integers, so the sums of
 * whole counts (up to 2^38 in a row) are exact, whatever the order of the pairs. */
RS_INLINE void project_block(const int32_t *columns, const double *values, int64_t count, uint64_t key,
                             double *restrict sums)
{
    enum { STEP = 64 };
    for (int j = 0; j < BLOCK; j++)
        sums[j] = 0;
    for (int64_t first = 0; first < count; first += STEP) {
        int size = count - first < STEP ? (int)(count - first) : STEP;
        uint64_t words[STEP][BLOCK / 4];
        int16_t entries[STEP][BLOCK];
        for (int i = 0; i < size; i++) {
            uint64_t state = key + (uint64_t)columns[first + i] * (BLOCK / 4) * RS_GOLDEN;
            for (int j = 0; j < BLOCK / 4; j++)
                words[i][j] = rs_mix(state + j * RS_GOLDEN) | UINT64_C(0x0001000100010001);
        }
        memcpy(entries, words, size * sizeof entries[0]);
        for (int i = 0; i < size; i++) {
            double value = values[first + i];
#pragma GCC unroll 1
            for (int j = 0; j < BLOCK; j++)
                sums[j] += value * entries[i][j];
        }
    }
}

RS_DISPATCH static void project_rows(const int64_t *offsets, const int32_t *columns, const double *values,
                                     int64_t rows, uint64_t seed, int64_t dimensions, float *out)
{
    for (int64_t row = 0; row < rows; row++, out += dimensions) {
        int64_t start = offsets[row], count = offsets[row + 1] - start;
        double total = 0;
        for (int64_t i = 0; i < count; i++)
            total += values[start + i];
        for (int64_t first = 0; first < dimensions; first += BLOCK) {
            double sums[BLOCK];
            uint64_t key = rs_mix(rs_mix(seed + RS_GOLDEN) + first);
            project_block(columns + start, values + start, count, key, sums);
            for (int j = 0; j < BLOCK && first + j < dimensions; j++)
                out[first + j] = total != 0 ? (float)(sums[j] / (total * 32768)) : 0;
        }
    }
}

/* Scales each row to sum 1 and multiplies it by a matrix that is uniform in (-1, 1).
 * `out` has room for rows x dimensions. */
void rs_project(const int64_t *offsets, const int32_t *columns, const double *values, int64_t rows,
                uint64_t seed, int64_t dimensions, float *out)
{
    project_rows(offsets, columns, values, rows, seed, dimensions, out);
}
