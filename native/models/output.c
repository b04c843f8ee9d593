/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "output.h"

#include "pub_tool_libcfile.h"
#include "pub_tool_libcproc.h"
#include "pub_tool_xarray.h"

#include "pub_tool_clientstate.h"

enum { FORMAT_VERSION = 1, RLIMIT_FILE_SIZE = 1 };

static Int fd = -1;
static HChar path[VKI_PATH_MAX + 64];
static UInt file_serial;
static ULong file_bytes;
static RsBuffer queued;

void rs_put_number(RsBuffer *buffer, ULong value)
{
    buffer->bytes = rs_grow(buffer->bytes, &buffer->capacity, buffer->size + 10, 1);
    for (; value >= 0x80; value >>= 7)
        buffer->bytes[buffer->size++] = value | 0x80;
    buffer->bytes[buffer->size++] = value;
}

void rs_put_raw(RsBuffer *buffer, const void *bytes, SizeT size)
{
    buffer->bytes = rs_grow(buffer->bytes, &buffer->capacity, buffer->size + size, 1);
    VG_(memcpy)(buffer->bytes + buffer->size, bytes, size);
    buffer->size += size;
}

void rs_put_bytes(RsBuffer *buffer, const void *bytes, SizeT size)
{
    rs_put_number(buffer, size);
    rs_put_raw(buffer, bytes, size);
}

void rs_put_text(RsBuffer *buffer, const HChar *text)
{
    rs_put_bytes(buffer, text, VG_(strlen)(text));
}

/* The CRC-32 of zlib and gzip. */
static UInt checksum(const UChar *bytes, SizeT size)
{
    static UInt table[256];
    if (!table[255]) {
        for (UInt i = 0; i < 256; i++) {
            table[i] = i;
            for (Int bit = 0; bit < 8; bit++)
                table[i] = (table[i] >> 1) ^ (table[i] & 1 ? 0xedb88320 : 0);
        }
    }
    UInt crc = ~0u;
    for (SizeT i = 0; i < size; i++)
        crc = (crc >> 8) ^ table[(crc ^ bytes[i]) & 0xff];
    return ~crc;
}

void rs_output_chunk(const HChar tag[4], RsBuffer *payload)
{
    UInt header[4] = {0, payload->size, checksum(payload->bytes, payload->size), 0};
    VG_(memcpy)(header, tag, 4);
    header[3] = checksum((const UChar *)header, 12);
    rs_put_raw(&queued, header, sizeof header);
    rs_put_raw(&queued, payload->bytes, payload->size);
    payload->size = 0;
}

/* An empty file needs no room, so it can say that the disk was full. */
static void give_up(void)
{
    VG_(strcat)(path, ".failed");
    Int marker = VG_(fd_open)(path, VKI_O_WRONLY | VKI_O_CREAT, 0666);
    if (marker >= 0)
        VG_(close)(marker);
    if (fd >= 0)
        VG_(close)(fd);
    fd = -1;
}

void rs_output_flush(void)
{
    /* A write past `ulimit -f` would raise SIGXFSZ in the program. */
    struct vki_rlimit limit;
    if (fd >= 0 && VG_(getrlimit)(RLIMIT_FILE_SIZE, &limit) == 0 && file_bytes + queued.size > limit.rlim_cur)
        give_up();
    for (SizeT done = 0; fd >= 0 && done < queued.size;) {
        Int written = VG_(write)(fd, queued.bytes + done, queued.size - done);
        if (written > 0)
            done += written;
        else if (written != -VKI_EINTR)
            give_up();
    }
    file_bytes += queued.size;
    queued.size = 0;
}

void rs_output_event(const HChar tag[4], ULong value)
{
    static RsBuffer payload;
    rs_put_number(&payload, value);
    rs_output_chunk(tag, &payload);
    rs_output_flush();
}

Bool rs_output_lacks(UInt *written_to)
{
    Bool lacks = *written_to != file_serial;
    *written_to = file_serial;
    return lacks;
}

static void describe_process(void)
{
    static RsBuffer payload;
    struct vki_timeval now;
    VG_(gettimeofday)(&now, NULL);
    Word arguments = VG_(sizeXA)(VG_(args_for_client));
    rs_put_number(&payload, VG_(getpid)());
    rs_put_number(&payload, now.tv_sec * 1000000ULL + now.tv_usec);
    rs_put_number(&payload, 1 + arguments);
    rs_put_text(&payload, VG_(args_the_exename));
    for (Word i = 0; i < arguments; i++)
        rs_put_text(&payload, *(HChar **)VG_(indexXA)(VG_(args_for_client), i));
    rs_output_chunk("PROC", &payload);
}

void rs_output_init(void)
{
    if (fd >= 0)
        VG_(close)(fd);
    fd = -1;
    file_serial++;
    file_bytes = queued.size = 0;

    SysRes opened;
    UInt number = 0;
    do {
        VG_(snprintf)(path, VKI_PATH_MAX, "%s/%d-%u.process", rs_options.folder, VG_(getpid)(), number++);
        opened = VG_(open)(path, VKI_O_WRONLY | VKI_O_CREAT | VKI_O_EXCL | VKI_O_APPEND, 0666);
    } while (sr_isError(opened) && sr_Err(opened) == VKI_EEXIST);
    if (sr_isError(opened)) {
        give_up();
        return;
    }
    /* Valgrind keeps descriptors in this range from the program, even one that closes them all. */
    fd = VG_(safe_fd)(sr_Res(opened));

    UInt version = FORMAT_VERSION;
    rs_put_raw(&queued, "\x89RUNREC\n", 8);
    rs_put_raw(&queued, &version, sizeof version);
    describe_process();
    rs_output_flush();
}
