/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-or-later */
#include "memory.h"

#include "output.h"
#include "predictor.h"
#include "working_set.h"

enum { SAMPLES = 1024, SIGNATURE_SCALE = 64 };

/* It holds the blocks that start within its part of the interval. */
typedef struct {
    int64_t instructions;
    RsEvents events;
} Sample;

struct RsMemory {
    int64_t interval_instructions, start, position;
    uint32_t sample;
    uint64_t last_address;
    RsWorkingSet working_set;
    RsHistograms histograms;
    Sample samples[SAMPLES];
};

RsMachine rs_machine;

void rs_models_init(RsMachine machine)
{
    rs_machine = machine;
    rs_caches_init();
    rs_predictor_init();
}

RsMemory *rs_memory_new(int64_t interval_instructions)
{
    RsMemory *memory = rs_alloc(1, sizeof *memory);
    memory->interval_instructions = interval_instructions;
    memory->sample = SAMPLES - 1;
    memory->last_address = RS_NO_ADDRESS;
    return memory;
}

void rs_memory_free(RsMemory *memory)
{
    rs_free(memory->working_set.accesses);
    rs_free(memory);
}

/* The last sample takes all that follows, until the next interval begins. */
static int64_t sample_end(const RsMemory *memory)
{
    int64_t length = memory->interval_instructions, samples = memory->sample + 1;
    if (samples == SAMPLES)
        return RS_NEVER;
    return memory->start + length / SAMPLES * samples + length % SAMPLES * samples / SAMPLES;
}

static void find_sample(RsMemory *memory)
{
    while (memory->position >= sample_end(memory))
        memory->sample++;
}

void rs_memory_begin(RsMemory *memory, int64_t start)
{
    memset(&memory->histograms, 0, sizeof memory->histograms);
    memset(memory->samples, 0, sizeof memory->samples);
    if (memory->working_set.size)
        memset(memory->working_set.accesses, 0, memory->working_set.size * sizeof(uint64_t));
    memory->start = start;
    memory->sample = 0;
    find_sample(memory);
}

void rs_memory_collect(RsMemory *memory)
{
    rs_working_set_collect(&memory->working_set);
    /* Chunks are noted from what passes the filter, so the next access to each must pass. */
    memset(rs_recent_lines[RS_DATA_STACK], 0xff, sizeof rs_recent_lines[RS_DATA_STACK]);
}

RsBatch rs_memory_batch(RsMemory *memory, int64_t position, uint64_t next_address)
{
    Sample *sample = &memory->samples[memory->sample];
    sample->instructions += position - memory->position;
    memory->position = position;
    find_sample(memory);
    return (RsBatch){.next_address = next_address,
                     .last_address = &memory->last_address,
                     .events = &sample->events,
                     .histograms = &memory->histograms};
}

int64_t rs_memory_due(const RsMemory *memory)
{
    return RS_MIN(sample_end(memory), memory->position + RS_BATCH_INSTRUCTIONS);
}

/* As a string of numbers, in which a run of zeros is a zero and its length. Zeros at the end are left out. */
static void put_vector(RsBuffer *payload, const uint64_t *values, size_t size)
{
    static RsBuffer numbers;
    size_t zeros = 0;
    numbers.size = 0;
    for (size_t i = 0; i < size; i++) {
        if (!values[i]) {
            zeros++;
            continue;
        }
        if (zeros) {
            rs_put_number(&numbers, 0);
            rs_put_number(&numbers, zeros);
        }
        rs_put_number(&numbers, values[i]);
        zeros = 0;
    }
    rs_put_bytes(payload, numbers.bytes, numbers.size);
}

static uint64_t zigzag(int64_t value)
{
    return (uint64_t)value << 1 ^ (uint64_t)(value >> 63);
}

/* The order of all that follows is part of the file format. */
void rs_memory_write(const RsMemory *memory)
{
    enum { EVENTS = 5, SERIES = 2 + EVENTS };
    static RsBuffer payload;
    static uint64_t series[SERIES][SAMPLES];
    uint64_t totals[1 + EVENTS] = {memory->histograms.accesses};
    int64_t last_signature = 0;
    for (uint32_t i = 0; i < SAMPLES; i++) {
        const Sample *sample = &memory->samples[i];
        const RsMisses *misses = &sample->events.misses;
        const uint64_t events[EVENTS] = {misses->l1i, misses->l1d, misses->l2, misses->ll,
                                         sample->events.mispredictions};
        int64_t signature = last_signature;
        if (sample->instructions > 0)
            signature = SIGNATURE_SCALE * sample->events.signature / sample->instructions;
        series[0][i] = zigzag(sample->instructions - memory->interval_instructions / SAMPLES);
        series[1][i] = zigzag(signature - last_signature);
        last_signature = signature;
        for (uint32_t event = 0; event < EVENTS; event++) {
            series[2 + event][i] = events[event];
            totals[1 + event] += events[event];
        }
    }

    static RsStrideVectors local, global;
    rs_strides_fold(memory->histograms.strides, &local, &global);
    RsDepths depths = memory->histograms.depths;
    /* The front of each set is filtered out before it is counted in full. */
    for (RsStack stack = 0; stack < RS_STACKS; stack++)
        depths.at[stack][0] = 0;
    put_vector(&payload, totals, 1 + EVENTS);
    put_vector(&payload, depths.at[0], sizeof depths / sizeof(uint64_t));
    put_vector(&payload, local.plain, RS_STRIDE_CLASSES);
    put_vector(&payload, global.plain, RS_STRIDE_CLASSES);
    put_vector(&payload, local.hashed, RS_HASHED_STRIDES);
    put_vector(&payload, global.hashed, RS_HASHED_STRIDES);
    put_vector(&payload, memory->working_set.accesses, memory->working_set.size);
    put_vector(&payload, series[0], SERIES * SAMPLES);
    put_vector(&payload, (const uint64_t *)&memory->histograms.overlap, sizeof(RsOverlap) / sizeof(uint64_t));
    rs_output_chunk("MEMO", &payload);
}
