/* Runs each trial from the same state, and prints the line of each pragma that changes the result. */
#include "nests.h"

union both both;
unsigned b[SIZE], grid[SIDE][SIDE], bins[DATA], work[4], g, peak, hits;
int pick[DATA], flag[DATA];
char text[5];
FILE *sink;
_Thread_local unsigned own;

static unsigned heap[SIZE];
static char output[SIZE];

#define PART(variable) {&(variable), sizeof(variable)}

static const struct {
    void *start;
    size_t size_bytes;
} parts[] = {PART(both), PART(b),    PART(grid), PART(bins), PART(work),   PART(g),
             PART(peak), PART(hits), PART(heap), PART(text), PART(output), PART(library_state)};

static unsigned long result_of(nest *function, const struct trial *trial)
{
    for (size_t part = 0; part < sizeof parts / sizeof *parts; part++)
        for (size_t byte = 0; byte < parts[part].size_bytes; byte++)
            ((unsigned char *)parts[part].start)[byte] = (byte * 37 + part) % 251;
    memcpy(pick, picks[trial->data], sizeof pick);
    memcpy(flag, flags[trial->data], sizeof flag);
    strcpy(text, "text");
    peak = 0;
    own = 5;
    srand(1);
    rewind(sink);

    unsigned long result = function(trial->n, trial->m, trial->lo, trial->w, heap + MIDDLE);
    fflush(sink);
    for (size_t part = 0; part < sizeof parts / sizeof *parts; part++)
        for (size_t byte = 0; byte < parts[part].size_bytes; byte++)
            result = result * 1000003 + ((unsigned char *)parts[part].start)[byte];
    return result;
}

int main(void)
{
    sink = fmemopen(output, sizeof output, "r+");
    for (const struct trial *trial = trials; trial->serial; trial++) {
        unsigned long expected = result_of(trial->serial, trial);
        if (trial->parallel && result_of(trial->parallel, trial) != expected)
            printf("%d\n", trial->line);
    }
    return 0;
}
