/* The processor that the program is shown, and the real one's saved registers. */
#ifndef RS_PROCESSOR_H
#define RS_PROCESSOR_H

#include "translator.h"

typedef struct {
    uint32_t eax, ebx, ecx, edx;
} RsCpuid;

/* `answers` has six numbers a row: leaf, first subleaf, eax, ebx, ecx, edx. The last row is for any leaf that
 * has none. Without it the program sees the real processor. */
void rs_processor_init(const char *answers);

bool rs_shows_host(void);
RsCpuid rs_shown_cpuid(uint32_t leaf, uint32_t subleaf);
uint64_t rs_shown_features(void);

/* What xsave stores here: the features, and the size. */
uint64_t rs_saved_features(void);
size_t rs_saved_bytes(void);

/* From what it stored: a lane of 4 or 8 bytes, and a mask register of AVX-512. */
int64_t rs_saved_lane(const uint8_t *saved, uint32_t vector, uint32_t lane, uint32_t lane_bytes);
uint64_t rs_saved_mask(const uint8_t *saved, uint32_t mask);

#endif
