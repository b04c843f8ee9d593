/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-or-later */
/* The models of a machine, and the writer of a recording, for any engine that runs a program.
 *
 * An engine logs blocks and accesses (log.h), and gives them in batches to rs_scan (scan.h), which feeds
 * caches.h, overlap.h, predictor.h, strides.h and working_set.h. memory.h gathers what they count in one
 * interval of one thread, and output.h writes the file.
 *
 * A process has one set of models, and they take no locks: an engine gives them one batch at a time.
 * They need no C library but memcpy and memset. The engine defines the four functions below. */
#ifndef RS_ENGINE_H
#define RS_ENGINE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* As calloc, realloc and free, but they end the process rather than fail. rs_scan calls none of them. */
void *rs_alloc(size_t count, size_t element_bytes);
void *rs_realloc(void *array, size_t size_bytes);
void rs_free(void *array);

/* Appends to this process's file. If that fails the program runs on, and nothing more is written. */
void rs_file_append(const void *bytes, size_t size);

typedef struct {
    uint32_t sets, ways;
} RsCacheShape;

/* Already checked, as runshape.Machine is. */
typedef struct {
    uint32_t line_bytes;
    RsCacheShape l1i, l1d, l2, ll; /* l2 may have no sets */
    uint32_t counters, history_bits, targets;
} RsMachine;

extern RsMachine rs_machine;

/* Once, before the first block is described. */
void rs_models_init(RsMachine machine);

#define RS_INLINE static inline __attribute__((always_inline))
#define RS_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define RS_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define RS_MIN(a, b) ((a) < (b) ? (a) : (b))
#define RS_MAX(a, b) ((a) > (b) ? (a) : (b))
#define RS_ROUND_UP(value, power_of_two)                                                                     \
    (((uint64_t)(value) + (power_of_two) - 1) & -(uint64_t)(power_of_two))

/* On x86-64 the hottest files are built a second time, for AVX2 and BMI2. */
#ifdef RS_WIDE_BUILD
#define RS_BUILD_OF(function) function##_wide
#else
#define RS_BUILD_OF(function) function
#endif

#define RS_NEVER (INT64_C(1) << 62)
#define RS_GOLDEN 0x9e3779b97f4a7c15ULL

static inline uint64_t rs_hash(uint64_t seed, uint64_t value)
{
    uint64_t mixed = (seed ^ value) * RS_GOLDEN;
    return mixed ^ (mixed >> 32);
}

/* Returns `array` with room for `needed` elements. */
static inline void *rs_grow(void *array, size_t *capacity, size_t needed, size_t element_bytes)
{
    if (needed <= *capacity)
        return array;
    *capacity = 2 * needed;
    return rs_realloc(array, *capacity * element_bytes);
}

#endif
