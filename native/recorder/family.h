/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the processes of a run share: the journal, and the file of Valgrind's messages.
 * The launcher opens both, and they are handed down through every fork and exec. */
#ifndef RS_FAMILY_H
#define RS_FAMILY_H

#include "recorder.h"

/* These two start this process's file. */
void rs_family_init(void);
void rs_family_forked(void);

void rs_family_exec_failed(void);

#endif
