#include "processor.h"

#include "offsets.h"

#include <cpuid.h>
#include <immintrin.h>

enum { STATE_LEAF = 0xd, UP_TO_AVX = 7, AT_XMM = 160, XMM_BYTES = 16, YMM_BYTES = 32, ZMM_BYTES = 64 };

/* The parts of the saved state. */
enum { YMM_HALVES = 2, MASKS = 5, ZMM_HALVES = 6, HIGH_ZMM = 7, PARTS };

typedef struct {
    uint32_t leaf, subleaf;
    RsCpuid answer;
} Row;

static Row *rows;
static size_t row_count, saved_bytes;
static uint64_t saved_features;
static uint32_t part_offsets[PARTS];

static RsCpuid real_cpuid(uint32_t leaf, uint32_t subleaf)
{
    RsCpuid answer;
    __cpuid_count(leaf, subleaf, answer.eax, answer.ebx, answer.ecx, answer.edx);
    return answer;
}

void rs_processor_init(const char *answers)
{
    for (size_t capacity = 0; answers && *answers; row_count++) {
        uint32_t numbers[sizeof(Row) / sizeof(uint32_t)];
        for (size_t i = 0; i < RS_LENGTH(numbers); i++)
            numbers[i] = rs_next_number(&answers);
        rows = rs_grow(rows, &capacity, row_count + 1, sizeof *rows);
        memcpy(&rows[row_count], numbers, sizeof numbers);
    }
    saved_features = _xgetbv(0) & RS_SAVED_FEATURES;
    for (uint32_t part = YMM_HALVES; part < PARTS; part++) {
        if (saved_features >> part & 1) {
            RsCpuid place = real_cpuid(STATE_LEAF, part);
            part_offsets[part] = place.ebx;
            saved_bytes = place.ebx + place.eax;
        }
    }
}

bool rs_shows_host(void)
{
    return !row_count;
}

RsCpuid rs_shown_cpuid(uint32_t leaf, uint32_t subleaf)
{
    if (rs_shows_host())
        return real_cpuid(leaf, subleaf);
    RsCpuid answer = rows[row_count - 1].answer;
    for (size_t i = 0; i < row_count; i++) {
        if (rows[i].leaf == leaf && rows[i].subleaf <= subleaf)
            answer = rows[i].answer;
    }
    /* The loader saves all that the real processor has, so it must be told the real size. */
    if (leaf == STATE_LEAF && !subleaf && answer.eax == UP_TO_AVX)
        answer.ebx = answer.ecx = real_cpuid(STATE_LEAF, 0).ebx;
    return answer;
}

uint64_t rs_shown_features(void)
{
    return UP_TO_AVX;
}

uint64_t rs_saved_features(void)
{
    return saved_features;
}

size_t rs_saved_bytes(void)
{
    return saved_bytes;
}

static size_t place_of(uint32_t vector, uint32_t byte)
{
    if (vector >= 16)
        return part_offsets[HIGH_ZMM] + (vector - 16) * ZMM_BYTES + byte;
    if (byte >= YMM_BYTES)
        return part_offsets[ZMM_HALVES] + vector * YMM_BYTES + byte - YMM_BYTES;
    return (byte >= XMM_BYTES ? part_offsets[YMM_HALVES] : AT_XMM) + vector * XMM_BYTES + byte % XMM_BYTES;
}

int64_t rs_saved_lane(const uint8_t *saved, uint32_t vector, uint32_t lane, uint32_t lane_bytes)
{
    const void *value = saved + place_of(vector, lane * lane_bytes);
    return lane_bytes == sizeof(int64_t) ? *(const int64_t *)value : *(const int32_t *)value;
}

uint64_t rs_saved_mask(const uint8_t *saved, uint32_t mask)
{
    return ((const uint64_t *)(saved + part_offsets[MASKS]))[mask];
}
