#include "corpus.h"

enum { SIZE = 1500, WINDOW = 32, BLOCKS = 20 };
static uint8_t text[SIZE], packed[2 * SIZE], order[16], lengths[16], best[SIZE];
static uint32_t words[SIZE], codes[16];
static int16_t blocks[BLOCKS][64], steps[64];

static int write_codes(void)
{
    uint32_t buffer = 0;
    int bits = 0, size = 0;
    for (int i = 0; i < SIZE; i++) {
        buffer = buffer << (1 + lengths[text[i]]) | codes[text[i]];
        bits += 1 + lengths[text[i]];
        if (bits >= 8) {
            bits -= 8;
            packed[size++] = buffer >> bits;
        }
    }
    return size;
}

static void move_to_front(void)
{
    for (int symbol = 0; symbol < 16; symbol++)
        order[symbol] = symbol;
    for (int i = 0; i < SIZE; i++) {
        int place = 0;
        while (order[place] != text[i])
            place++;
        packed[i] = place;
        for (; place > 0; place--)
            order[place] = order[place - 1];
        order[0] = text[i];
    }
}

static void find_repeats(int count)
{
    for (int i = WINDOW; i < count; i++)
        for (int back = 1; back <= WINDOW; back++) {
            int length = 0;
            while (length < 8 && text[i + length] == text[i + length - back])
                length++;
            if (length > best[i])
                best[i] = length;
        }
}

static void fold_signs(const int16_t *values, uint32_t *folded, int count)
{
    for (int i = 0; i < count; i++)
        folded[i] = 2 * values[i] ^ values[i] >> 15;
}

static void pack_nibbles(void)
{
    for (int i = 0; i < SIZE / 2; i++)
        packed[i] = text[2 * i] << 4 | text[2 * i + 1];
}

static uint32_t narrow_range(void)
{
    uint32_t low = 0, range = 1u << 30;
    for (int i = 0; i < SIZE; i++) {
        range /= 17;
        low += range * text[i];
        if (range < 1 << 16)
            range <<= 12, low <<= 12;
    }
    return low;
}

static void quantise_blocks(void)
{
    for (int k = 0; k < 64; k++)
        steps[k] = 2 + k / 4;
    for (int block = 0; block < BLOCKS; block++)
        for (int k = 0; k < 64; k++)
            blocks[block][k] = (blocks[block][k] + steps[k] / 2) / steps[k];
}

int main(void)
{
    FILL_BYTES(text, 0, 16), FILL_BYTES(lengths, 0, 7), FILL_INTS(codes, 2), FILL_BYTES(blocks, 0, 100);
    move_to_front();
    find_repeats(300);
    pack_nibbles();
    quantise_blocks();
    fold_signs((int16_t *)blocks, words, BLOCKS * 64);
    kept = write_codes() + narrow_range();
}
