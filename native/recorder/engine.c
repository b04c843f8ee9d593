/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the models and the writer need of an engine: memory, and this process's file. */
#include "output.h"
#include "recorder.h"

#include "pub_tool_libcfile.h"
#include "pub_tool_libcproc.h"
#include "pub_tool_xarray.h"

#include "pub_tool_clientstate.h"

enum { RLIMIT_FILE_SIZE = 1 };

static Int fd = -1;
static HChar path[VKI_PATH_MAX + 64];
static ULong file_bytes;

void *rs_alloc(size_t count, size_t element_bytes)
{
    return VG_(calloc)("runshape", count ? count : 1, element_bytes);
}

void *rs_realloc(void *array, size_t size_bytes)
{
    return VG_(realloc)("runshape", array, size_bytes);
}

void rs_free(void *array)
{
    VG_(free)(array);
}

static void close_file(void)
{
    if (fd >= 0)
        VG_(close)(fd);
    fd = -1;
}

/* An empty file needs no room, so it can say that the disk was full. */
static void give_up(void)
{
    VG_(strcat)(path, ".failed");
    Int marker = VG_(fd_open)(path, VKI_O_WRONLY | VKI_O_CREAT, 0666);
    if (marker >= 0)
        VG_(close)(marker);
    close_file();
}

void rs_file_append(const void *bytes, size_t size)
{
    /* A write past `ulimit -f` would raise SIGXFSZ in the program. */
    struct vki_rlimit limit;
    if (fd >= 0 && VG_(getrlimit)(RLIMIT_FILE_SIZE, &limit) == 0 && file_bytes + size > limit.rlim_cur)
        give_up();
    for (SizeT done = 0; fd >= 0 && done < size;) {
        Int written = VG_(write)(fd, (const UChar *)bytes + done, size - done);
        if (written > 0)
            done += written;
        else if (written != -VKI_EINTR)
            give_up();
    }
    file_bytes += size;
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

void rs_file_start(void)
{
    close_file();
    file_bytes = 0;

    SysRes opened;
    UInt number = 0;
    do {
        VG_(snprintf)(path, VKI_PATH_MAX, "%s/%d-%u.process", rs_options.folder, VG_(getpid)(), number++);
        opened = VG_(open)(path, VKI_O_WRONLY | VKI_O_CREAT | VKI_O_EXCL | VKI_O_APPEND, 0666);
    } while (sr_isError(opened) && sr_Err(opened) == VKI_EEXIST);
    if (sr_isError(opened))
        give_up();
    else /* Valgrind keeps descriptors in this range from the program, even one that closes them all. */
        fd = VG_(safe_fd)(sr_Res(opened));

    rs_output_begin();
    describe_process();
    rs_output_flush();
}
