/* The smallest engine: it takes a run as lines of text from stdin, and writes a recording's chunks to stdout.
 * Each line is a letter and its numbers. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "memory.h"
#include "output.h"

enum { MAX_IDS = 4096, THREADS = 2 };

void *rs_alloc(size_t count, size_t element_bytes)
{
    return calloc(count, element_bytes);
}

void *rs_realloc(void *array, size_t size_bytes)
{
    return realloc(array, size_bytes);
}

void rs_free(void *array)
{
    free(array);
}

void rs_file_append(const void *bytes, size_t size)
{
    fwrite(bytes, 1, size, stdout);
}

static uint64_t number(void)
{
    uint64_t value;
    if (scanf("%" SCNu64, &value) != 1)
        abort();
    return value;
}

static void read_numbers(uint64_t *numbers, int count)
{
    for (int i = 0; i < count; i++)
        numbers[i] = number();
}

int main(int argc, char **argv)
{
    static RsShape shapes[MAX_IDS];
    static RsSite sites[MAX_IDS];
    static uint32_t blocks[RS_MAX_BATCH_BLOCKS + 1];
    static RsAccess accesses[RS_MAX_BATCH_ACCESSES];
    RsScan *scan = rs_scan;
#ifdef __x86_64__
    if (argc > 1 && !strcmp(argv[1], "wide") && __builtin_cpu_supports("avx2") &&
        __builtin_cpu_supports("bmi2"))
        scan = rs_scan_wide;
#endif
    rs_shapes = shapes;
    rs_sites = sites;
    RsMemory *threads[THREADS] = {0}, *memory = NULL;
    RsBuffer payload = {0};
    uint32_t shape_count = 1, site_count = 0, block_count = 0, access_count = 0, written_to = 0;
    uint64_t n[13];

    rs_output_begin();
    for (char letter; scanf(" %c", &letter) == 1;) {
        switch (letter) {
        case 'M': /* the machine, then the interval's length */
            read_numbers(n, 13);
            rs_models_init((RsMachine){
                n[0], {n[1], n[2]}, {n[3], n[4]}, {n[5], n[6]}, {n[7], n[8]}, n[9], n[10], n[11]});
            for (int thread = 0; thread < THREADS; thread++) {
                threads[thread] = rs_memory_new(n[12]);
                rs_memory_begin(threads[thread], 0);
            }
            memory = threads[0];
            break;
        case 'B': /* a new block */
            read_numbers(n, 6);
            shapes[shape_count++] = rs_shape_of((RsBlockFacts){n[0], n[1], n[2], n[3], n[4], n[5]});
            break;
        case 'S': /* a new site */
            read_numbers(n, 2);
            sites[site_count++] = (RsSite){RS_NO_ADDRESS, rs_bucket_and_reach(n[0], n[1]), false};
            break;
        case 'b': /* a block runs */
            blocks[block_count++] = number() * sizeof(RsShape);
            break;
        case 'a': /* a site accesses an address */
            read_numbers(n, 2);
            accesses[access_count++] = (RsAccess){n[1], n[0] * sizeof(RsSite)};
            break;
        case 'e': { /* the batch ends at a position, before an address */
            read_numbers(n, 2);
            RsBatch batch = rs_memory_batch(memory, n[0], n[1]);
            blocks[block_count] = 0;
            batch.blocks = blocks;
            batch.block_count = block_count;
            batch.accesses = accesses;
            batch.access_count = access_count;
            scan(&batch);
            block_count = access_count = 0;
            break;
        }
        case 't': /* another thread runs */
            rs_memory_collect(memory);
            memory = threads[number()];
            break;
        case 'i': /* the interval ends, and the next was due at a position */
            rs_memory_collect(memory);
            rs_memory_write(memory);
            rs_memory_begin(memory, number());
            break;
        case 'n':
            rs_put_number(&payload, number());
            break;
        case 's':
            rs_put_text(&payload, number() ? "caf\xc3\xa9" : "");
            break;
        case 'c':
            rs_output_chunk("TEST", &payload);
            break;
        case 'd': /* a definition, which a file needs once */
            if (rs_output_lacks(&written_to))
                rs_output_chunk("DEFN", &payload);
            break;
        case 'f': /* as in the child of a fork */
            rs_output_begin();
            break;
        default:
            abort();
        }
    }
    rs_output_flush();
    for (int thread = 0; thread < THREADS && memory; thread++)
        rs_memory_free(threads[thread]);
}
