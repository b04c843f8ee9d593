/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the models and the writer need of an engine: this process's file. */
#include "family.h"
#include "output.h"

#include "pub_tool_libcfile.h"
#include "pub_tool_libcproc.h"
#include "pub_tool_vkiscnums.h"
#include "pub_tool_xarray.h"

#include "pub_tool_clientstate.h"

static Int fd = -1;
static Bool writes_to_journal; /* for want of a file of its own */
static HChar path[VKI_PATH_MAX + 64];
static ULong file_bytes;

static void close_file(void)
{
    if (fd >= 0)
        VG_(close)(fd);
    fd = -1;
    writes_to_journal = False;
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
    if (writes_to_journal && !rs_journal_hold(bytes, size))
        give_up();
    if (fd >= 0 && !rs_may_grow_to(file_bytes + size))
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
    Word arguments = VG_(sizeXA)(VG_(args_for_client));
    rs_put_number(&payload, VG_(getpid)());
    rs_put_number(&payload, rs_started_us);
    rs_put_number(&payload, 1 + arguments);
    rs_put_text(&payload, VG_(args_the_exename));
    for (Word i = 0; i < arguments; i++)
        rs_put_text(&payload, *(HChar **)VG_(indexXA)(VG_(args_for_client), i));
    rs_output_chunk("PROC", &payload);
}

static void name_file(UInt number)
{
    VG_(snprintf)(path, VKI_PATH_MAX, "%s/%d-%u.process", rs_options.folder, VG_(getpid)(), number);
}

static Bool create_file(void)
{
    UInt mode, number = 0;
    if (!rs_sees_folder(&mode))
        return False;
    SysRes opened;
    do {
        name_file(number++);
        opened = VG_(open)(path, VKI_O_WRONLY | VKI_O_CREAT | VKI_O_EXCL | VKI_O_APPEND, mode);
    } while (sr_isError(opened) && sr_Err(opened) == VKI_EEXIST);
    if (sr_isError(opened))
        return False;
    /* Valgrind keeps descriptors in this range from the program, even one that closes them all. */
    fd = VG_(safe_fd)(sr_Res(opened));
    /* The program's umask must not hide the file from the user. */
    VG_(do_syscall)(__NR_fchmod, fd, mode, 0, 0, 0, 0, 0, 0);
    return True;
}

void rs_file_start(Bool is_forked)
{
    close_file();
    file_bytes = 0;
    name_file(0);
    if (rs_journal_birth(is_forked))
        writes_to_journal = !create_file();
    else
        give_up();

    rs_output_begin();
    describe_process();
    rs_output_flush();
}
