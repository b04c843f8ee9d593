/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the recorder and the cutter must do alike, so that a program runs the same under both. */
#ifndef RS_TOOL_H
#define RS_TOOL_H

#include "recorder.h"

void rs_tool_register(void);
Bool rs_tool_read_option(const HChar *argument);
void rs_tool_start(void);

/* Before a superblock is instrumented: replaces the instructions that ask the machine about itself. */
void rs_tool_prepare(IRSB *in);

#endif
