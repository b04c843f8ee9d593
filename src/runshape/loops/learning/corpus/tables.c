#include "corpus.h"

enum { ROWS = 1200, GROUPS = 32, SLOTS = 256, FEW = 40 };
typedef struct {
    int key, quantity, date, next;
} order;
static order orders[ROWS];
static int keys[ROWS], chosen[ROWS], heads[SLOTS], wanted[FEW], zone_tops[ROWS / 50];
static long totals[GROUPS];
static float prices[ROWS], discounts[ROWS], net[ROWS];

static int select_rows(int first_date, int last_date)
{
    int count = 0;
    for (int row = 0; row < ROWS; row++)
        if (orders[row].date >= first_date && orders[row].date < last_date)
            chosen[count++] = row;
    return count;
}

static void project(int count)
{
    for (int i = 0; i < count; i++)
        net[i] = prices[chosen[i]] * (1 - discounts[chosen[i]]);
}

static void total_by_group(void)
{
    for (int row = 0; row < ROWS; row++)
        totals[orders[row].key % GROUPS] += orders[row].quantity;
}

static void build_index(void)
{
    for (int row = 1; row < ROWS; row++) {
        int slot = orders[row].key & (SLOTS - 1);
        orders[row].next = heads[slot];
        heads[slot] = row;
    }
}

static long join_by_index(void)
{
    long sum = 0;
    for (int i = 0; i < ROWS; i++)
        for (int row = heads[keys[i] & (SLOTS - 1)]; row; row = orders[row].next)
            if (orders[row].key == keys[i])
                sum += orders[row].quantity;
    return sum;
}

static int join_all_pairs(const int *left, int left_count, const int *right, int right_count)
{
    int matches = 0;
    for (int i = 0; i < left_count; i++)
        for (int j = 0; j < right_count; j++)
            matches += left[i] == right[j];
    return matches;
}

static void summarise_zones(void)
{
    for (int zone = 0; zone < COUNT(zone_tops); zone++) {
        int top = 0;
        for (int row = 50 * zone; row < 50 * zone + 50; row++)
            if (keys[row] > top)
                top = keys[row];
        zone_tops[zone] = top;
    }
}

static float revenue(void)
{
    float sum = 0;
    for (int row = 0; row < ROWS; row++)
        sum += (keys[row] < 500) * prices[row] * discounts[row];
    return sum;
}

int main(void)
{
    FILL_INTS(orders, 1000), FILL_INTS(keys, 1000), FILL_INTS(wanted, 1000);
    FILL_FLOATS(prices), FILL_FLOATS(discounts);
    project(select_rows(200, 700));
    total_by_group();
    build_index();
    summarise_zones();
    kept = join_by_index() + join_all_pairs(wanted, FEW, keys, ROWS) + revenue();
}
