#include "corpus.h"

enum { CHANNELS = 8, SIDE = 16, TOKENS = 24, WIDTH = 32, WEIGHTS = 1024 };
static float maps[CHANNELS][SIDE][SIDE], mixed[CHANNELS][SIDE][SIDE], pooled[CHANNELS][SIDE / 2][SIDE / 2];
static float blend[CHANNELS][CHANNELS], tokens[TOKENS][WIDTH], table[64][WIDTH], state[WIDTH];
static float weights[WEIGHTS], gradient[WEIGHTS], first[WEIGHTS], second[WEIGHTS];
static int8_t small[WEIGHTS];
static int ids[TOKENS];

static void mix_channels(void)
{
    for (int to = 0; to < CHANNELS; to++)
        for (int from = 0; from < CHANNELS; from++)
            for (int y = 0; y < SIDE; y++)
                for (int x = 0; x < SIDE; x++)
                    mixed[to][y][x] += blend[to][from] * maps[from][y][x];
}

static void pool(void)
{
    for (int c = 0; c < CHANNELS; c++)
        for (int y = 0; y < SIDE; y += 2)
            for (int x = 0; x < SIDE; x += 2)
                pooled[c][y / 2][x / 2] = fmaxf(fmaxf(mixed[c][y][x], mixed[c][y][x + 1]),
                                                fmaxf(mixed[c][y + 1][x], mixed[c][y + 1][x + 1]));
}

static void embed(void)
{
    for (int t = 0; t < TOKENS; t++)
        memcpy(tokens[t], table[ids[t]], sizeof tokens[t]);
}

static void normalise_layers(int count, int width, float rows[count][width])
{
    for (int t = 0; t < count; t++) {
        float squares = 0;
        for (int k = 0; k < width; k++)
            squares += rows[t][k] * rows[t][k];
        float scale = 1 / sqrtf(squares / width);
        for (int k = 0; k < width; k++)
            rows[t][k] *= scale;
    }
}

static void recur(void)
{
    for (int t = 0; t < TOKENS; t++)
        for (int k = 0; k < WIDTH; k++)
            state[k] = tanhf(0.9f * state[k] + tokens[t][k]);
}

static void adapt_moments(float rate)
{
    for (int i = 0; i < WEIGHTS; i++) {
        first[i] = 0.9f * first[i] + 0.1f * gradient[i];
        second[i] = 0.99f * second[i] + 0.01f * gradient[i] * gradient[i];
        weights[i] -= rate * first[i] / (sqrtf(second[i]) + 1e-8f);
    }
}

static int product_of_bytes(void)
{
    for (int i = 0; i < WEIGHTS; i++)
        small[i] = 100 * weights[i];
    int sum = 0;
    for (int i = 0; i < WEIGHTS / 2; i++)
        sum += small[i] * small[WEIGHTS / 2 + i];
    return sum;
}

int main(void)
{
    FILL_FLOATS(maps), FILL_FLOATS(blend), FILL_FLOATS(table), FILL_FLOATS(weights), FILL_FLOATS(gradient);
    FILL_INTS(ids, 64);
    mix_channels();
    pool();
    embed();
    normalise_layers(TOKENS, WIDTH, tokens);
    recur();
    adapt_moments(0.01f);
    kept = product_of_bytes();
}
