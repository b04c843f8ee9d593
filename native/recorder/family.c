/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "family.h"

#include "process_file.h"

#include "pub_tool_libcfile.h"
#include "pub_tool_libcproc.h"
#include "pub_tool_vkiscnums.h"
#include "pub_tool_xarray.h"

#include "pub_tool_clientstate.h"

enum { OPTION_BYTES = 48 };

static Int journal, messages;
static RsProcessFile file;
static const HChar **command;

void rs_family_init(void)
{
    journal = VG_(safe_fd)(rs_settings.journal_fd);
    messages = VG_(safe_fd)(rs_options.messages_fd);
    Word arguments = VG_(sizeXA)(VG_(args_for_client));
    command = rs_alloc(arguments + 2, sizeof *command);
    command[0] = VG_(args_the_exename);
    for (Word i = 0; i < arguments; i++)
        command[1 + i] = *(HChar **)VG_(indexXA)(VG_(args_for_client), i);
    rs_file_start(&file, (RsJournal){.fd = journal}, command, False);
}

void rs_family_forked(void)
{
    rs_file_close(&file);
    rs_file_start(&file, file.journal, command, True);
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
    return may_use(VG_(libdir), "runshape-launcher", RS_MAY_RUN) &&
           may_use(VG_(libdir), "runshape-recorder", RS_MAY_RUN) &&
           may_use("/proc/self", "maps", RS_MAY_READ) && may_use(VG_(tmpdir)(), ".", RS_MAY_WRITE) &&
           rs_may_grow_to(VKI_PAGE_SIZE);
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
    pass_on(options[3], "--continues=", file.journal.started_us);
    set_descriptor_flags(0);
    return True;
}

void rs_family_exec_failed(void)
{
    set_descriptor_flags(VKI_FD_CLOEXEC);
}
