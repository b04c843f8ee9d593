/* How much of each interval's code is new, from its sparse row of blocks. */
#include "common.h"

/* `last_row` holds for each column the number, from 1, of the last row that had it, or 0. The first row here
 * is number `first`. For each row, `out` gets its distinct columns, those of them that the row before did not
 * have, and those that no earlier row had. */
void rs_count_turnover(const int64_t *offsets, const int32_t *columns, const double *values, int64_t rows,
                       int64_t first, int64_t *last_row, int64_t *out)
{
    for (int64_t row = 0; row < rows; row++, out += 3) {
        int64_t number = first + row, distinct = 0, absent = 0, unseen = 0;
        for (int64_t i = offsets[row]; i < offsets[row + 1]; i++) {
            if (values[i] == 0)
                continue;
            int64_t last = last_row[columns[i]];
            distinct += last != number;
            absent += last == 0 || last < number - 1;
            unseen += last == 0;
            last_row[columns[i]] = number;
        }
        out[0] = distinct;
        out[1] = absent;
        out[2] = unseen;
    }
}
