/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Adds to a superblock the code that logs it and counts its markers. */
#ifndef RS_TRACING_H
#define RS_TRACING_H

#include "recorder.h"

IRSB *rs_trace(IRSB *in);

#endif
