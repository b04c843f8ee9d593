/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The cutter's side of chance.h. */
#ifndef RS_CHANCE_REPLAY_H
#define RS_CHANCE_REPLAY_H

#include "recorder.h"

/* The file has each kind's size, and then its bytes. Without one, the process gets what the kernel gives. */
void rs_chance_replay(const HChar *path);

#endif
