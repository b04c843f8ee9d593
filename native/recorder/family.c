/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "family.h"

#include "chunk_header.h"
#include "output.h"

#include "pub_tool_libcfile.h"
#include "pub_tool_libcproc.h"
#include "pub_tool_vkiscnums.h"
#include "pub_tool_xarray.h"

#include "pub_tool_clientstate.h"

/* In a BORN chunk. */
enum { FIRST = 0, BY_FORK = 1, BY_EXEC = 2 };

enum { RLIMIT_FILE_SIZE = 1, MAY_READ = 4, MAY_WRITE = 2, MAY_RUN = 1, OPTION_BYTES = 48 };

ULong rs_started_us;

static Int journal, messages;
static RsBuffer entry;

void rs_family_init(void)
{
    journal = VG_(safe_fd)(rs_options.journal_fd);
    messages = VG_(safe_fd)(rs_options.messages_fd);
}

Bool rs_sees_folder(UInt *mode)
{
    static HChar path[VKI_PATH_MAX];
    struct vg_stat held, found;
    VG_(snprintf)(path, sizeof path, "%s/run.journal", rs_options.folder);
    if (VG_(fstat)(journal, &held) != 0 || sr_isError(VG_(stat)(path, &found)))
        return False;
    *mode = held.mode & 0666;
    return held.dev == found.dev && held.ino == found.ino;
}

Bool rs_may_grow_to(ULong file_bytes)
{
    struct vki_rlimit limit;
    return VG_(getrlimit)(RLIMIT_FILE_SIZE, &limit) != 0 || file_bytes <= limit.rlim_cur;
}

static void begin_entry(void)
{
    entry.size = 0;
    rs_put_raw(&entry, &(RsChunkHeader){0}, sizeof(RsChunkHeader));
    rs_put_number(&entry, VG_(getpid)());
    rs_put_number(&entry, rs_started_us);
}

/* In one write, so that the entries of two processes never mix. */
static Bool append_entry(const HChar *tag)
{
    RsChunkHeader header = rs_chunk_header(tag, entry.bytes + sizeof header, entry.size - sizeof header);
    VG_(memcpy)(entry.bytes, &header, sizeof header);
    struct vg_stat status;
    return VG_(fstat)(journal, &status) == 0 && rs_may_grow_to(status.size + entry.size) &&
           VG_(write)(journal, entry.bytes, entry.size) == (Int)entry.size;
}

Bool rs_journal_birth(Bool is_forked)
{
    ULong origin_us = is_forked ? rs_started_us : (ULong)rs_options.continues_us;
    struct vki_timeval now;
    VG_(gettimeofday)(&now, NULL);
    rs_started_us = now.tv_sec * 1000000ULL + now.tv_usec;
    begin_entry();
    rs_put_number(&entry, is_forked ? BY_FORK : origin_us ? BY_EXEC : FIRST);
    rs_put_number(&entry, origin_us);
    rs_put_text(&entry, VG_(args_the_exename));
    return append_entry("BORN");
}

Bool rs_journal_hold(const void *bytes, SizeT size)
{
    begin_entry();
    rs_put_raw(&entry, bytes, size);
    return append_entry("HOLD");
}

void rs_journal_fork(void)
{
    begin_entry();
    append_entry("FORK");
}

/* As the real user, who is all that counts after an exec, and as the effective one, who does the exec. */
static Bool may_use(const HChar *folder, const HChar *name, UWord access)
{
    static HChar path[VKI_PATH_MAX];
    struct vg_stat status;
    VG_(snprintf)(path, sizeof path, "%s/%s", folder, name);
    return !sr_isError(VG_(stat)(path, &status)) &&
           !sr_isError(VG_(do_syscall)(__NR_faccessat, VKI_AT_FDCWD, (UWord)path, access, 0, 0, 0, 0, 0));
}

/* Valgrind refuses to run a setuid program, and dies if it cannot start again in the new one, for which it
 * writes the command line to a temporary file. */
static Bool can_follow(const HChar *program)
{
    struct vg_stat status;
    if (!sr_isError(VG_(stat)(program, &status)) && status.mode & (VKI_S_ISUID | VKI_S_ISGID))
        return False;
    return may_use(VG_(libdir), "runshape-launcher", MAY_RUN) &&
           may_use(VG_(libdir), "runshape-recorder", MAY_RUN) && may_use("/proc/self", "maps", MAY_READ) &&
           may_use(VG_(tmpdir)(), ".", MAY_WRITE) && rs_may_grow_to(VKI_PAGE_SIZE);
}

/* Changes an option that the next program's Valgrind is given. */
static void pass_on(HChar option[OPTION_BYTES], const HChar *name, ULong value)
{
    VG_(snprintf)(option, OPTION_BYTES, "%s%llu", name, value);
    for (Word i = 0; i < VG_(sizeXA)(VG_(args_for_valgrind)); i++) {
        HChar **argument = VG_(indexXA)(VG_(args_for_valgrind), i);
        if (VG_(strncmp)(*argument, name, VG_(strlen)(name)) == 0) {
            *argument = option;
            return;
        }
    }
}

static void set_descriptor_flags(Addr flags)
{
    VG_(fcntl)(journal, VKI_F_SETFD, flags);
    VG_(fcntl)(messages, VKI_F_SETFD, flags);
}

extern Bool __real_vgPlain_should_we_trace_this_child(const HChar *program, const HChar **arguments);

/* The core asks this at each exec. A program that cannot be followed runs unrecorded. */
Bool __wrap_vgPlain_should_we_trace_this_child(const HChar *program, const HChar **arguments)
{
    static HChar options[4][OPTION_BYTES];
    if (!__real_vgPlain_should_we_trace_this_child(program, arguments) || !can_follow(program))
        return False;
    pass_on(options[0], "--journal-fd=", journal);
    pass_on(options[1], "--messages-fd=", messages);
    pass_on(options[2], "--log-fd=", messages);
    pass_on(options[3], "--continues=", rs_started_us);
    set_descriptor_flags(0);
    return True;
}

void rs_family_exec_failed(void)
{
    set_descriptor_flags(VKI_FD_CLOEXEC);
}
