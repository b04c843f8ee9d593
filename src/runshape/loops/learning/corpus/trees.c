#include "corpus.h"

enum { KEYS = 512, QUERIES = 300 };
typedef struct node {
    struct node *left, *right;
    int key, size;
} node;
static node pool[KEYS];
static int keys[KEYS], sums[2 * KEYS], partial[KEYS + 1], parents[KEYS], depths[KEYS], answers[QUERIES];
static int minima[6][KEYS];

static void insert_all(void)
{
    pool[0].key = keys[0];
    for (int i = 1; i < KEYS; i++) {
        node *at = pool, **link;
        while (*(link = keys[i] < at->key ? &at->left : &at->right))
            at = *link;
        pool[i].key = keys[i];
        *link = &pool[i];
    }
}

static void look_up(int count)
{
    for (int q = 0; q < count; q++) {
        const node *at = pool;
        while (at && at->key != 3 * q)
            at = 3 * q < at->key ? at->left : at->right;
        answers[q] = at != 0;
    }
}

static long visit_with_stack(void)
{
    node *stack[KEYS] = {pool};
    long total = 0;
    for (int size = 1; size;) {
        node *at = stack[--size];
        total += at->key;
        if (at->left)
            stack[size++] = at->left;
        if (at->right)
            stack[size++] = at->right;
    }
    return total;
}

static void build_sums(void)
{
    for (int i = 0; i < KEYS; i++)
        sums[KEYS + i] = keys[i];
    for (int i = KEYS - 1; i > 0; i--)
        sums[i] = sums[2 * i] + sums[2 * i + 1];
}

static void add_to_partial_sums(void)
{
    for (int i = 1; i <= KEYS; i++)
        for (int at = i; at <= KEYS; at += at & -at)
            partial[at] += keys[i - 1];
}

static void measure_depths(void)
{
    for (int i = 1; i < KEYS; i++)
        parents[i] = keys[i] % i;
    for (int i = 1; i < KEYS; i++)
        depths[i] = depths[parents[i]] + 1;
}

static void tabulate_minima(void)
{
    for (int level = 1; level < COUNT(minima); level++)
        for (int i = 0; i + (1 << level) <= KEYS; i++) {
            int left = minima[level - 1][i], right = minima[level - 1][i + (1 << (level - 1))];
            minima[level][i] = left < right ? left : right;
        }
}

int main(void)
{
    FILL_INTS(keys, 1000), FILL_INTS(minima, 1000);
    insert_all();
    look_up(QUERIES);
    build_sums();
    add_to_partial_sums();
    measure_depths();
    tabulate_minima();
    kept = visit_with_stack();
}
