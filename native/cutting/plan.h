/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-or-later */
/* What to cut. runshape/simulation/cutting/plan.py works it out, and writes these structures to a file. */
#ifndef RS_PLAN_H
#define RS_PLAN_H

#include "host.h"

/* The `count`th execution of an address by the followed thread. */
typedef struct {
    uint64_t address; /* at link time */
    int64_t count;
    char module[256]; /* its build id in hex, or else its file's name; empty for generated code */
} RsMarker;

/* So many instructions after a marker. Markers are numbered from 1, and 0 is the thread's start. */
typedef struct {
    uint64_t marker;
    int64_t delay;
} RsMoment;

/* A stretch of the run to log: a region and its warm-up, or the intervals by which it is checked. */
typedef struct {
    RsMoment opens, closes;
    int64_t most_instructions; /* after which it closes in any case */
    uint64_t replayed_lines;
    uint64_t keeps_state; /* for a checkpoint; see state.h */
} RsWindow;

typedef struct {
    char program[256]; /* its file's name */
    uint64_t process;  /* among those of that name, from 0, in the order in which they start */
    uint64_t thread;   /* from 1 */
    uint64_t marker_count, window_count;
} RsPlanHeader;

typedef struct {
    RsPlanHeader header;
    RsMarker *markers; /* those of one address are together, by count */
    RsWindow *windows;
} RsPlan;

extern RsPlan rs_plan;

void rs_plan_read(const char *path);

#endif
