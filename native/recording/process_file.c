/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-or-later */
#include "process_file.h"

#include "chance_notes.h"

RsProcessFile *rs_file;

void rs_file_select(RsProcessFile *file)
{
    rs_file = file;
    rs_output_serial = file->serial;
}

void rs_file_close(RsProcessFile *file)
{
    if (file->fd >= 0)
        RS_KERNEL(close, file->fd);
    file->fd = -1;
    file->writes_to_journal = false;
}

/* An empty file needs no room, so it can say that the disk was full. */
static void give_up(void)
{
    memcpy(rs_file->path + strlen(rs_file->path), ".failed", sizeof ".failed");
    rs_file_close(rs_file);
    int marker = rs_open(rs_file->path, O_WRONLY | O_CREAT, 0666);
    if (marker >= 0)
        RS_KERNEL(close, marker);
}

void rs_file_append(const void *bytes, size_t size)
{
    if (rs_file->writes_to_journal && !rs_journal_hold(&rs_file->journal, bytes, size))
        give_up();
    if (rs_file->fd >= 0 && !rs_may_grow_to(rs_file->size_bytes + size))
        give_up();
    for (size_t done = 0; rs_file->fd >= 0 && done < size;) {
        int64_t written = RS_KERNEL(write, rs_file->fd, (const uint8_t *)bytes + done, size - done);
        if (written > 0)
            done += written;
        else if (written != -EINTR)
            give_up();
    }
    rs_file->size_bytes += size;
}

static void describe_process(const char *const *command)
{
    static RsBuffer payload;
    size_t words = 0;
    while (command[words])
        words++;
    rs_put_number(&payload, RS_KERNEL(getpid));
    rs_put_number(&payload, rs_file->journal.started_us);
    rs_put_number(&payload, words);
    for (size_t i = 0; i < words; i++)
        rs_put_text(&payload, command[i]);
    rs_output_chunk("PROC", &payload);
}

static void name_file(uint32_t number)
{
    snprintf(rs_file->path, PATH_MAX, "%s/%d-%u.process", rs_settings.folder, (int)RS_KERNEL(getpid), number);
}

static bool create_file(void)
{
    uint32_t mode, number = 0;
    if (!rs_sees_folder(&rs_file->journal, &mode))
        return false;
    int fd;
    do {
        name_file(number++);
        fd = rs_open(rs_file->path, O_WRONLY | O_CREAT | O_EXCL | O_APPEND, mode);
    } while (fd == -EEXIST);
    if (fd < 0)
        return false;
    /* The program's umask must not hide the file from the user. */
    RS_KERNEL(fchmod, fd, mode);
    rs_file->fd = rs_hide_descriptor(fd);
    return true;
}

void rs_file_start(RsProcessFile *file, RsJournal journal, const char *const *command, bool is_forked)
{
    rs_file = file;
    rs_chance_notes_forget(file);
    *file = (RsProcessFile){.journal = journal, .fd = -1};
    name_file(0);
    if (rs_journal_birth(&file->journal, command[0], is_forked))
        file->writes_to_journal = !create_file();
    else
        give_up();

    rs_output_begin();
    file->serial = rs_output_serial;
    describe_process(command);
    rs_output_flush();
}

void rs_file_end(RsProcessEnd how)
{
    rs_chance_notes_write();
    rs_output_event("END ", how);
}
