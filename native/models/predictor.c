/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-or-later */
#include "predictor.h"

RsPredictor rs_predictor;
uint64_t *rs_predicted_targets;

void rs_predictor_init(void)
{
    rs_predictor.counters = rs_alloc(rs_machine.counters, sizeof *rs_predictor.counters);
    rs_predictor.history_mask = (1U << rs_machine.history_bits) - 1;
    rs_predicted_targets = rs_alloc(rs_machine.targets, sizeof *rs_predicted_targets);
}
