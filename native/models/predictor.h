/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-or-later */
/* The modelled branch predictor, which all threads share: gshare (McFarling, WRL TN-36, 1993) for conditional
 * branches, and a table of targets under the same index for indirect jumps and calls.
 * Returns and direct jumps are taken to be predicted. */
#ifndef RS_PREDICTOR_H
#define RS_PREDICTOR_H

#include "log.h"

/* Small enough to be copied into registers for a batch. */
typedef struct {
    uint8_t *counters; /* they start at 0, for strongly not taken */
    uint32_t history, history_mask;
} RsPredictor;

extern RsPredictor rs_predictor;
extern uint64_t *rs_predicted_targets;

void rs_predictor_init(void);

/* Whether it mispredicts how `shape` ends. A block that ends in no conditional branch changes nothing. */
RS_INLINE uint32_t rs_predict_direction(RsPredictor *predictor, const RsShape *shape, uint64_t next)
{
    /* By whether the branch is conditional, whether it was taken, and its counter. */
    static const uint8_t counters[] = {0, 1, 2, 3, 0, 1, 2, 3, 0, 0, 1, 2, 1, 2, 3, 3};
    static const uint32_t misses[] = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 0, 0};
    uint8_t *counter =
        &predictor->counters[shape->branch_hash ^ (predictor->history & predictor->history_mask)];
    uint64_t is_taken = next != shape->end;
    uint64_t state = shape->conditional_state + 4 * is_taken + *counter;
    *counter = counters[state];
    /* history = 2 * history + is_taken, if the branch is conditional */
    predictor->history += (predictor->history + is_taken) & shape->conditional_mask;
    return misses[state];
}

RS_INLINE uint32_t rs_predict_target(const RsPredictor *predictor, const RsShape *shape, uint64_t next)
{
    uint32_t index = shape->branch_hash ^ (predictor->history & predictor->history_mask);
    uint64_t *target = &rs_predicted_targets[index & (rs_machine.targets - 1)], predicted = *target;
    *target = next;
    return predicted != next;
}

#endif
