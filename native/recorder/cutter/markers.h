/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Counts the executions of the addresses that have markers, and notes where in the run each marker falls. */
#ifndef RS_MARKERS_H
#define RS_MARKERS_H

#include "modules.h"
#include "recorder.h"

typedef struct RsMarkedSite {
    struct RsMarkedSite *next; /* these two make it a VgHashNode */
    UWord address;
    Long left;      /* executions until `marker`; translated code counts it down */
    Long kept_left; /* while another thread runs */
    ULong marker;
} RsMarkedSite;

void rs_markers_init(void);

/* Or NULL. */
RsMarkedSite *rs_marked_site(RsLocation location);

/* When the followed thread takes over from another, or gives way to one. */
void rs_markers_count(Bool is_followed);

/* When `left` reaches 0. `position` is the instructions that the thread has completed. */
void rs_marker_reached(RsMarkedSite *site, Long position);

/* RS_NEVER until it is reached. */
Long rs_marker_position(ULong marker);

#endif
