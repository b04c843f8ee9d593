/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "chance_notes.h"

#include "chance.h"
#include "chunk_header.h"
#include "family.h"
#include "output.h"

#include "pub_tool_libcfile.h"
#include "pub_tool_libcproc.h"

/* Of one kind in one process. runshape/engines/private_file.py knows it too. */
enum { MOST_BYTES = 1 << 20 };

static RsBuffer notes[RS_CHANCE_KINDS];
static SizeT written_bytes[RS_CHANCE_KINDS];

void rs_chance_pass(RsChance kind, void *bytes, SizeT size)
{
    rs_put_raw(&notes[kind], bytes, VG_MIN(size, MOST_BYTES - notes[kind].size));
}

/* In one write, so that the chunks of two processes never mix. Without it a second run is only less alike. */
static void append(RsBuffer *chunk)
{
    static HChar path[VKI_PATH_MAX];
    RsChunkHeader header = rs_chunk_header("LUCK", chunk->bytes + sizeof header, chunk->size - sizeof header);
    VG_(memcpy)(chunk->bytes, &header, sizeof header);
    VG_(snprintf)(path, sizeof path, "%s/run.private", rs_options.folder);
    UInt mode;
    Int fd = rs_sees_folder(&mode) ? VG_(fd_open)(path, VKI_O_WRONLY | VKI_O_APPEND, 0) : -1;
    if (fd < 0)
        return;
    struct vg_stat status;
    if (VG_(fstat)(fd, &status) == 0 && rs_may_grow_to(status.size + chunk->size))
        VG_(write)(fd, chunk->bytes, chunk->size);
    VG_(close)(fd);
}

void rs_chance_notes_write(void)
{
    static RsBuffer chunk;
    chunk.size = 0;
    rs_put_raw(&chunk, &(RsChunkHeader){0}, sizeof(RsChunkHeader));
    rs_put_number(&chunk, VG_(getpid)());
    rs_put_number(&chunk, rs_started_us);
    for (UInt kind = 0; kind < RS_CHANCE_KINDS; kind++) {
        rs_put_bytes(&chunk, notes[kind].bytes + written_bytes[kind], notes[kind].size - written_bytes[kind]);
        written_bytes[kind] = notes[kind].size;
    }
    append(&chunk);
}

void rs_chance_notes_forget(void)
{
    for (UInt kind = 0; kind < RS_CHANCE_KINDS; kind++)
        notes[kind].size = written_bytes[kind] = 0;
}
