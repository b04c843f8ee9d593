/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-or-later */
/* Tells code that waits for other threads or processes, and so differs from run to run, from work. */
#ifndef RS_WAITING_H
#define RS_WAITING_H

#include "blocks.h"

/* These numbers are part of the file format. */
typedef enum { RS_WORKS = 0, RS_IN_RUNTIME = 1, RS_PAUSES_IN_LOOP = 2 } RsWaiting;

RsWaiting rs_waiting_of(const RsBlock *block);

#endif
