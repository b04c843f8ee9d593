#include "corpus.h"

enum { PACKETS = 300, WORDS = 10, RULES = 20, STRIPE = 512, DISKS = 4 };
typedef struct {
    uint32_t source, target;
    int length, hops;
} packet;
static packet packets[PACKETS];
static uint16_t headers[PACKETS][WORDS], checks[PACKETS];
static uint32_t masks[RULES], disks[DISKS][STRIPE], spare[STRIPE];
static int actions[PACKETS], branches[64][2];
static float gaps[PACKETS], waits[PACKETS];

static void check_headers(int count)
{
    for (int p = 0; p < count; p++) {
        uint32_t sum = 0;
        for (int w = 0; w < WORDS; w++)
            sum += headers[p][w];
        checks[p] = ~(sum + (sum >> 16));
    }
}

static void swap_bytes(uint32_t *words, int count)
{
    while (count--) {
        uint32_t w = *words;
        *words++ = w << 24 | (w & 0xff00) << 8 | (w >> 8 & 0xff00) | w >> 24;
    }
}

static void first_rule(void)
{
    for (int p = 0; p < PACKETS; p++) {
        int rule = 0;
        for (; rule < RULES; rule++)
            if ((packets[p].source & masks[rule]) == masks[rule])
                break;
        actions[p] = rule;
    }
}

static void route(void)
{
    for (int p = 0; p < PACKETS; p++) {
        int node = 0;
        for (int bit = 9; bit >= 0; bit--)
            node = branches[node][packets[p].target >> bit & 1];
        actions[p] = node;
    }
}

static int police(int rate)
{
    int tokens = 0, dropped = 0;
    for (int p = 0; p < PACKETS; p++) {
        tokens += rate;
        if (tokens >= packets[p].length)
            tokens -= packets[p].length;
        else
            dropped++;
    }
    return dropped;
}

static void queue_up(float service)
{
    for (int p = 1; p < PACKETS; p++)
        waits[p] = fmaxf(0, waits[p - 1] + service - gaps[p]);
}

static void protect_stripe(void)
{
    for (int disk = 0; disk < DISKS; disk++)
        for (int w = 0; w < STRIPE; w++)
            spare[w] ^= disks[disk][w];
}

static void age(void)
{
    for (int p = 0; p < PACKETS; p++)
        if (packets[p].hops > 0)
            packets[p].hops--;
}

int main(void)
{
    FILL_INTS(packets, 1024), FILL_BYTES(headers, 0, 256), FILL_INTS(masks, 64), FILL_INTS(branches, 64);
    FILL_INTS(disks, 1 << 30), FILL_FLOATS(gaps);
    check_headers(PACKETS);
    first_rule();
    route();
    queue_up(0.45f);
    protect_stripe();
    swap_bytes(spare, STRIPE);
    age();
    kept = police(400);
}
