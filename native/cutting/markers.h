/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-or-later */
/* Counts the executions of the addresses that have markers, and notes where in the run each marker falls. */
#ifndef RS_MARKERS_H
#define RS_MARKERS_H

#include "modules.h"

typedef struct {
    uint64_t address;
    int64_t left;      /* executions until `marker`; translated code counts it down */
    int64_t kept_left; /* while another thread runs */
    uint64_t marker;
} RsMarkedSite;

void rs_markers_init(void);

/* Or NULL. */
RsMarkedSite *rs_marked_site(RsLocation location);

/* When the followed thread takes over from another, or gives way to one. */
void rs_markers_count(bool is_followed);

/* When `left` reaches 0. `position` is the instructions that the thread has completed. */
void rs_marker_reached(RsMarkedSite *site, int64_t position);

/* RS_NEVER until it is reached. */
int64_t rs_marker_position(uint64_t marker);

#endif
