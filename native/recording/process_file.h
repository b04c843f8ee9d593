/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-or-later */
/* The file of one process, from its start or exec to its end or next exec. */
#ifndef RS_PROCESS_FILE_H
#define RS_PROCESS_FILE_H

#include "chance.h"
#include "journal.h"
#include "slices.h"

/* The payload of an END chunk. */
typedef enum { RS_ENDED_BY_EXIT = 0, RS_ENDED_BY_EXEC = 1 } RsProcessEnd;

typedef struct {
    RsJournal journal;
    int fd;
    bool writes_to_journal; /* for want of a file of its own */
    char path[PATH_MAX + 64];
    uint64_t size_bytes;
    uint32_t serial;
    RsSlices slices;
    RsBuffer luck[RS_CHANCE_KINDS]; /* see chance_notes.h */
    size_t written_luck_bytes[RS_CHANCE_KINDS];
} RsProcessFile;

/* Where all output goes. A child of vfork shares its parent's memory, so one engine may write two files. */
extern RsProcessFile *rs_file;
void rs_file_select(RsProcessFile *file);

/* Selects `file`, and starts it. `journal` is the parent's, after a fork. `command` ends in NULL. */
void rs_file_start(RsProcessFile *file, RsJournal journal, const char *const *command, bool is_forked);

/* The file can still go on, as it must if an exec fails. */
void rs_file_end(RsProcessEnd how);

/* In the child of a fork, for the parent's. */
void rs_file_close(RsProcessFile *file);

#endif
