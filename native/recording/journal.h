/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-or-later */
/* The file that all processes of a run share.
 *
 * It is opened once, and handed down through every fork and exec, out of the program's sight. So a process
 * can write to it whatever it has done to its user, root or umask. */
#ifndef RS_JOURNAL_H
#define RS_JOURNAL_H

#include "output.h"
#include "settings.h"

/* With the pid, its start tells a process from all others. */
typedef struct {
    int fd;
    uint64_t started_us;
} RsJournal;

/* For the first process of a run. Fills in `path`, and returns a descriptor or the negative of an error. */
int rs_journal_open(char path[PATH_MAX]);

/* Whether the folder's path still leads to this recording. `mode` is that of its files. */
bool rs_sees_folder(const RsJournal *journal, uint32_t *mode);

/* A write past `ulimit -f` would raise SIGXFSZ in the program. */
bool rs_may_grow_to(uint64_t file_bytes);

/* Entries: this process begins, which sets its start; these bytes belong in its file; it has made a child;
 * the engine ends it, for this reason. */
bool rs_journal_birth(RsJournal *journal, const char *program, bool is_forked);
bool rs_journal_hold(const RsJournal *journal, const void *bytes, size_t size);
void rs_journal_fork(const RsJournal *journal);
void rs_journal_stop(const RsJournal *journal, const char *reason);

/* For any file that processes share: an entry that starts by naming this one, and its appending. */
RsBuffer *rs_entry_begin(const RsJournal *journal);
bool rs_entry_append(int fd, const char tag[4]);

#endif
