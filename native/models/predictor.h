/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The modelled branch predictor, which all threads share: gshare (McFarling, WRL TN-36, 1993) for conditional
 * branches, and a table of targets under the same index for indirect jumps and calls.
 * Returns and direct jumps are taken to be predicted. */
#ifndef RS_PREDICTOR_H
#define RS_PREDICTOR_H

#include "log.h"

/* Small enough to be copied into registers for a batch. */
typedef struct {
    UChar *counters; /* they start at 0, for strongly not taken */
    UInt history, history_mask;
} RsPredictor;

extern RsPredictor rs_predictor;
extern Addr *rs_predicted_targets;

void rs_predictor_init(void);

/* Whether it mispredicts how `shape` ends. A block that ends in no conditional branch changes nothing. */
RS_INLINE UInt rs_predict_direction(RsPredictor *predictor, const RsShape *shape, Addr next)
{
    /* By whether the branch is conditional, whether it was taken, and its counter. */
    static const UChar counters[] = {0, 1, 2, 3, 0, 1, 2, 3, 0, 0, 1, 2, 1, 2, 3, 3};
    static const UInt misses[] = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 0, 0};
    UChar *counter =
        &predictor->counters[shape->branch_hash ^ (predictor->history & predictor->history_mask)];
    UWord is_taken = next != shape->end, state = shape->conditional_state + 4 * is_taken + *counter;
    *counter = counters[state];
    predictor->history += (predictor->history + is_taken) & shape->conditional_mask;
    return misses[state];
}

RS_INLINE UInt rs_predict_target(const RsPredictor *predictor, const RsShape *shape, Addr next)
{
    UInt index = shape->branch_hash ^ (predictor->history & predictor->history_mask);
    Addr *target = &rs_predicted_targets[index & (rs_options.machine.targets - 1)], predicted = *target;
    *target = next;
    return predicted != next;
}

#endif
