/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-or-later */
#include "chance_notes.h"

/* Of one kind in one process. runshape/engines/private_file.py knows it too. */
enum { MOST_BYTES = 1 << 20 };

void rs_chance_pass(RsChance kind, void *bytes, size_t size)
{
    RsBuffer *notes = &rs_file->luck[kind];
    rs_put_raw(notes, bytes, RS_MIN(size, MOST_BYTES - notes->size));
}

/* If it fails, a second run is only less alike. */
void rs_chance_notes_write(void)
{
    static char path[PATH_MAX];
    RsBuffer *entry = rs_entry_begin(&rs_file->journal);
    for (uint32_t kind = 0; kind < RS_CHANCE_KINDS; kind++) {
        const RsBuffer *notes = &rs_file->luck[kind];
        size_t *written = &rs_file->written_luck_bytes[kind];
        rs_put_bytes(entry, notes->bytes + *written, notes->size - *written);
        *written = notes->size;
    }
    snprintf(path, sizeof path, "%s/run.private", rs_settings.folder);
    uint32_t mode;
    int fd = rs_sees_folder(&rs_file->journal, &mode) ? rs_open(path, O_WRONLY | O_APPEND, 0) : -1;
    if (fd < 0)
        return;
    rs_entry_append(fd, "LUCK");
    RS_KERNEL(close, fd);
}

void rs_chance_notes_forget(RsProcessFile *file)
{
    for (uint32_t kind = 0; kind < RS_CHANCE_KINDS; kind++) {
        if (file->luck[kind].bytes)
            rs_free(file->luck[kind].bytes);
        file->luck[kind] = (RsBuffer){0};
    }
}
