/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the processes of a run share: the journal, and the file of Valgrind's messages.
 *
 * The launcher opens both once, and they are handed down through every fork and exec, out of the program's
 * sight. So a process can write to them whatever it has done to its user, root or umask. */
#ifndef RS_FAMILY_H
#define RS_FAMILY_H

#include "recorder.h"

/* With the pid, this tells a process from all others. */
extern ULong rs_started_us;

void rs_family_init(void);
void rs_family_exec_failed(void);

/* Whether the folder's path still leads to this recording. `mode` is that of its files. */
Bool rs_sees_folder(UInt *mode);

/* A write past `ulimit -f` would raise SIGXFSZ in the program. */
Bool rs_may_grow_to(ULong file_bytes);

/* Entries of the journal: this process begins; these bytes belong in its file; it has made a child. */
Bool rs_journal_birth(Bool is_forked);
Bool rs_journal_hold(const void *bytes, SizeT size);
void rs_journal_fork(void);

#endif
