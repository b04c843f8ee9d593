/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-or-later */
/* A cutter runs a recorded command again, and logs every instruction and access in some windows of one
 * thread. Its folder holds:
 *
 *   plan                  what to cut; see plan.h
 *   log                   empty at first. It gets chunks as a recording's files do; see windows.h
 *   programs/NAME/N       what the Nth process of a program got by chance; see chance_replay.h
 *   programs/NAME/turns   a byte for each such process that has started */
#ifndef RS_FOLDER_H
#define RS_FOLDER_H

#include "host.h"

/* -1 in a process that is not followed. */
extern int rs_log_fd;
extern char rs_log_path[PATH_MAX + 64];

/* Reads the plan. Whether it is for the program at this path. */
bool rs_folder_open(const char *folder, const char *path);

/* How many processes of this program started before this one, or -1. */
int64_t rs_folder_take_turn(void);

/* Valid until the next call. */
const char *rs_folder_chance_path(int64_t turn);

/* At the start, and after a fork. Whether this process is the followed one, whose log is then open. */
bool rs_folder_start_process(int64_t turn);

#endif
