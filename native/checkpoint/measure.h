/* SPDX-License-Identifier: Apache-2.0 */
/* --measure: the thread's CPU time in the region, and the hardware counters that can be opened. */
#ifndef RS_MEASURE_H
#define RS_MEASURE_H

#include <stdbool.h>

/* gem5 aborts on a request for a counter. */
void rs_measure_prepare(bool without_counters);
void rs_measure_start(void);
void rs_measure_stop(void);

/* One line of JSON. */
void rs_measure_print(void);

#endif
