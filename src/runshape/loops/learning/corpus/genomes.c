#include "corpus.h"

enum { LENGTH = 1600, READS = 30, READ = 36, MOTIF = 10, PEOPLE = 24, SITES = 60 };
static uint8_t genome[LENGTH], other[LENGTH], reads[READS][READ], quality[READS][READ],
    alleles[PEOPLE][SITES];
static int words[256], depth[LENGTH], places[READS], apart[PEOPLE][PEOPLE];
static float weights[MOTIF][4], scores[LENGTH];

static void complement(const uint8_t *from, uint8_t *to, int length)
{
    for (int i = 0; i < length; i++)
        to[length - 1 - i] = 3 - from[i];
}

static void count_words(void)
{
    unsigned word = 0;
    for (int i = 0; i < LENGTH; i++) {
        word = (word << 2 | genome[i]) & 255;
        words[word]++;
    }
}

static void score_motif(void)
{
    for (int start = 0; start < LENGTH - MOTIF; start++) {
        float score = 0;
        for (int k = 0; k < MOTIF; k++)
            score += weights[k][genome[start + k]];
        scores[start] = score;
    }
}

static void pile_up(void)
{
    for (int r = 0; r < READS; r++)
        for (int k = 0; k < READ; k++)
            depth[places[r] + k] += reads[r][k] == genome[places[r] + k];
}

static int trim_reads(void)
{
    int bases = 0;
    for (int r = 0; r < READS; r++) {
        int end = READ;
        while (end > 0 && quality[r][end - 1] < 35)
            end--;
        bases += end;
    }
    return bases;
}

static void compare_people(int people, int sites)
{
    for (int a = 0; a < people; a++)
        for (int b = 0; b < a; b++)
            for (int site = 0; site < sites; site++)
                apart[a][b] += alleles[a][site] != alleles[b][site];
}

static int extend_match(void)
{
    int score = 0, best = 0;
    for (int i = 0; i < LENGTH && score > best - 400; i++) {
        score += genome[i] == other[i] ? 2 : -1;
        if (score > best)
            best = score;
    }
    return best;
}

static void translate(void)
{
    for (int i = 0; i + 2 < LENGTH; i += 3)
        other[i / 3] = words[16 * genome[i] + 4 * genome[i + 1] + genome[i + 2]];
}

int main(void)
{
    FILL_BYTES(genome, 0, 4), FILL_BYTES(reads, 0, 4), FILL_BYTES(quality, 0, 40), FILL_BYTES(alleles, 0, 3);
    FILL_INTS(places, LENGTH - READ), FILL_FLOATS(weights);
    complement(genome, other, LENGTH);
    count_words();
    score_motif();
    pile_up();
    compare_people(PEOPLE, SITES);
    kept = trim_reads() + extend_match();
    translate();
}
