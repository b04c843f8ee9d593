/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "predictor.h"

RsPredictor rs_predictor;
Addr *rs_predicted_targets;

void rs_predictor_init(void)
{
    const RsMachine *machine = &rs_options.machine;
    rs_predictor.counters = rs_alloc(machine->counters, sizeof *rs_predictor.counters);
    rs_predictor.history_mask = (1U << machine->history_bits) - 1;
    rs_predicted_targets = rs_alloc(machine->targets, sizeof *rs_predicted_targets);
}
