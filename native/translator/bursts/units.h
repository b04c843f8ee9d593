/* Translates a process's code in units. One runs on past conditional branches, and each of its exits logs a
 * run. */
#ifndef RS_BURSTS_UNITS_H
#define RS_BURSTS_UNITS_H

#include "process.h"

/* The unit that starts there, or NULL if that instruction cannot be copied. Valid until the next call. */
RsUnit *rs_unit_at(RsTraced *process, uint64_t address);

/* So that the run, which has just led to the unit, does so without a trap from now on. */
void rs_link(RsCache *cache, const RsRun *run, RsUnit *unit);

bool rs_is_system_call(RsTraced *process, uint64_t address);

#endif
