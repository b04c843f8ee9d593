/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-or-later */
#include "journal.h"

#include "chunk_header.h"

#include <asm/resource.h>

/* In a BORN chunk. */
enum { FIRST = 0, BY_FORK = 1, BY_EXEC = 2 };

static RsBuffer entry;

/* The lock lasts until the last process that inherits it ends. Some file systems have none. */
int rs_journal_open(char path[PATH_MAX])
{
    snprintf(path, PATH_MAX, "%s/run.journal", rs_settings.folder);
    int fd = rs_open(path, O_WRONLY | O_APPEND, 0);
    RS_KERNEL(fcntl, fd, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK});
    return fd;
}

bool rs_sees_folder(const RsJournal *journal, uint32_t *mode)
{
    static char path[PATH_MAX];
    struct stat held, found;
    snprintf(path, sizeof path, "%s/run.journal", rs_settings.folder);
    if (RS_KERNEL(fstat, journal->fd, &held) != 0 || !rs_stat(path, &found))
        return false;
    *mode = held.st_mode & 0666;
    return held.st_dev == found.st_dev && held.st_ino == found.st_ino;
}

bool rs_may_grow_to(uint64_t file_bytes)
{
    return file_bytes <= rs_soft_limit(RLIMIT_FSIZE);
}

RsBuffer *rs_entry_begin(const RsJournal *journal)
{
    entry.size = 0;
    rs_put_raw(&entry, &(RsChunkHeader){0}, sizeof(RsChunkHeader));
    rs_put_number(&entry, RS_KERNEL(getpid));
    rs_put_number(&entry, journal->started_us);
    return &entry;
}

/* In one write, so that the entries of two processes never mix. */
bool rs_entry_append(int fd, const char tag[4])
{
    RsChunkHeader header = rs_chunk_header(tag, entry.bytes + sizeof header, entry.size - sizeof header);
    memcpy(entry.bytes, &header, sizeof header);
    struct stat status;
    return RS_KERNEL(fstat, fd, &status) == 0 && rs_may_grow_to(status.st_size + entry.size) &&
           RS_KERNEL(write, fd, entry.bytes, entry.size) == (int64_t)entry.size;
}

bool rs_journal_birth(RsJournal *journal, const char *program, bool is_forked)
{
    uint64_t origin_us = is_forked ? journal->started_us : (uint64_t)rs_settings.continues_us;
    struct {
        uint64_t seconds, microseconds;
    } now;
    RS_KERNEL(gettimeofday, &now);
    journal->started_us = now.seconds * 1000000 + now.microseconds;
    rs_entry_begin(journal);
    rs_put_number(&entry, is_forked ? BY_FORK : origin_us ? BY_EXEC : FIRST);
    rs_put_number(&entry, origin_us);
    rs_put_text(&entry, program);
    return rs_entry_append(journal->fd, "BORN");
}

bool rs_journal_hold(const RsJournal *journal, const void *bytes, size_t size)
{
    rs_put_raw(rs_entry_begin(journal), bytes, size);
    return rs_entry_append(journal->fd, "HOLD");
}

void rs_journal_fork(const RsJournal *journal)
{
    rs_entry_begin(journal);
    rs_entry_append(journal->fd, "FORK");
}

void rs_journal_stop(const RsJournal *journal, const char *reason)
{
    rs_put_text(rs_entry_begin(journal), reason);
    rs_entry_append(journal->fd, "STOP");
}
