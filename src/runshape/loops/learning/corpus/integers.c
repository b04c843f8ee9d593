#include "corpus.h"

enum { LIMBS = 48, VALUES = 400, PRIME = 65521 };
static uint32_t a[LIMBS], b[LIMBS], sum[LIMBS], values[VALUES], results[VALUES], triangle[LIMBS];
static uint64_t columns[2 * LIMBS];

static uint32_t add_with_carry(int limbs)
{
    uint64_t carry = 0;
    for (int i = 0; i < limbs; i++) {
        carry += (uint64_t)a[i] + b[i];
        sum[i] = carry;
        carry >>= 32;
    }
    return carry;
}

static void multiply_by_columns(void)
{
    for (int i = 0; i < LIMBS; i++)
        for (int j = 0; j < LIMBS; j++)
            columns[i + j] += (uint64_t)(a[i] & 0xffff) * b[j];
}

static uint32_t divide_by_word(uint32_t divisor)
{
    uint64_t rest = 0;
    for (int i = LIMBS - 1; i >= 0; i--) {
        rest = rest << 32 | sum[i];
        sum[i] = rest / divisor;
        rest %= divisor;
    }
    return rest;
}

static void shift_left(int bits)
{
    for (int i = LIMBS - 1; i > 0; i--)
        a[i] = a[i] << bits | a[i - 1] >> (32 - bits);
}

static void raise_all(void)
{
    for (int i = 0; i < VALUES; i++) {
        uint32_t result = 1, base = values[i] % PRIME;
        for (uint32_t power = 1000 + i; power; power >>= 1) {
            if (power & 1)
                result = result * base % PRIME;
            base = base * base % PRIME;
        }
        results[i] = result;
    }
}

static void count_bits(void)
{
    for (int i = 0; i < VALUES; i++) {
        uint32_t v = values[i] - (values[i] >> 1 & 0x55555555);
        v = (v & 0x33333333) + (v >> 2 & 0x33333333);
        results[i] = ((v + (v >> 4)) & 0x0f0f0f0f) * 0x01010101 >> 24;
    }
}

static void binomials(void)
{
    triangle[0] = 1;
    for (int row = 1; row < LIMBS; row++)
        for (int k = row; k > 0; k--)
            triangle[k] = (triangle[k] + triangle[k - 1]) % PRIME;
}

static int hailstone_steps(void)
{
    int steps = 0;
    for (int start = 1; start < 100; start++)
        for (uint32_t n = start; n != 1; steps++)
            n = n & 1 ? 3 * n + 1 : n >> 1;
    return steps;
}

int main(void)
{
    FILL_INTS(a, 1 << 30), FILL_INTS(b, 1 << 30), FILL_INTS(values, 1 << 30);
    multiply_by_columns();
    shift_left(3);
    raise_all();
    count_bits();
    binomials();
    kept = add_with_carry(LIMBS) + hailstone_steps();
    kept = divide_by_word(1000);
}
