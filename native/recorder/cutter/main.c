/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The cutter runs a recorded command again, and logs every instruction and access in some windows of one
 * thread. Its folder holds:
 *
 *   plan                  what to cut; see plan.h
 *   log                   empty at first. It gets chunks as a recording's files do; see windows.h
 *   programs/NAME/N       what the Nth process of a program got by chance; see chance_replay.h
 *   programs/NAME/turns   a byte for each such process that has started */
#include "batches.h"
#include "chance_helpers.h"
#include "chance_replay.h"
#include "output.h"
#include "plan.h"
#include "state.h"
#include "tool.h"
#include "tracing.h"
#include "windows.h"

#include "pub_tool_libcfile.h"
#include "pub_tool_libcproc.h"
#include "pub_tool_options.h"
#include "pub_tool_threadstate.h"
#include "pub_tool_vkiscnums.h"
#include "pub_tool_xarray.h"

#include "pub_tool_clientstate.h"

static const HChar *folder, *program;
static Bool is_planned_program;
static Int log_fd = -1;

static const HChar *in_folder(const HChar *name)
{
    static HChar path[VKI_PATH_MAX + 64];
    VG_(snprintf)(path, sizeof path, "%s/%s", folder, name);
    return path;
}

static void close_log(void)
{
    if (log_fd >= 0)
        VG_(close)(log_fd);
    log_fd = -1;
}

/* A log that could not be written has no END. */
void rs_file_append(const void *bytes, size_t size)
{
    for (SizeT done = 0; log_fd >= 0 && done < size;) {
        Int written = VG_(write)(log_fd, (const UChar *)bytes + done, size - done);
        if (written > 0)
            done += written;
        else if (written != -VKI_EINTR)
            close_log();
    }
}

static const HChar *of_program(const HChar *name)
{
    static HChar path[VKI_PATH_MAX + 512];
    VG_(snprintf)(path, sizeof path, "%s/programs/%s/%s", folder, program, name);
    return path;
}

/* How many processes of this program started before this one. Appending is atomic. */
static Long take_turn(void)
{
    Int fd = VG_(fd_open)(of_program("turns"), VKI_O_WRONLY | VKI_O_CREAT | VKI_O_APPEND, 0600);
    if (fd < 0)
        return -1;
    Long turn = VG_(write)(fd, "", 1) == 1 ? VG_(lseek)(fd, 0, VKI_SEEK_CUR) - 1 : -1;
    VG_(close)(fd);
    return turn;
}

static void start_process(ThreadId tid)
{
    close_log();
    Long turn = take_turn();
    HChar number[24];
    VG_(sprintf)(number, "%lld", turn);
    rs_chance_replay(of_program(number));
    Bool is_followed = is_planned_program && turn == (Long)rs_plan.header.process;
    rs_batches_follow(is_followed ? rs_plan.header.thread : 0);
    if (!is_followed)
        return;
    Int fd = VG_(fd_open)(in_folder("log"), VKI_O_WRONLY | VKI_O_APPEND, 0);
    log_fd = fd < 0 ? fd : VG_(safe_fd)(fd);
    rs_output_begin();
    rs_output_flush();
}

static Bool read_option(const HChar *argument)
{
    return rs_tool_read_option(argument) || VG_STR_CLO(argument, "--folder", folder);
}

static void print_usage(void)
{
    VG_(printf)("    Start this tool with `runshape cut`.\n");
}

static void start(void)
{
    if (!folder)
        VG_(fmsg_bad_option)("--folder", "Start this tool with `runshape cut`.\n");
    rs_plan_read(in_folder("plan"));
    const HChar *slash = VG_(strrchr)(VG_(args_the_exename), '/');
    program = slash ? slash + 1 : VG_(args_the_exename);
    is_planned_program = VG_STREQ(program, rs_plan.header.program);
    rs_tool_start();
    rs_markers_init();
    rs_windows_init();
    rs_state_init();
    start_process(VG_INVALID_THREADID);
    rs_chance_start();
}

static void finish(Int exit_status)
{
    rs_output_event("END ", rs_executed);
}

static IRSB *instrument(VgCallbackClosure *closure, IRSB *in, const VexGuestLayout *layout,
                        const VexGuestExtents *extents, const VexArchInfo *host, IRType guest_word,
                        IRType host_word)
{
    rs_tool_prepare(in);
    return is_planned_program ? rs_trace(in) : in;
}

static void on_resume(ThreadId tid, ULong blocks_done)
{
    rs_batches_resume(tid);
}

static void on_pause(ThreadId tid, ULong blocks_done)
{
    rs_batches_pause(tid);
}

static void on_signal(ThreadId tid, Int signal, Bool alternate_stack)
{
    rs_batches_pause(tid);
    rs_state_signal(signal);
}

/* A successful exec never reaches `finish`. After one that fails, the log goes on. */
static void before_syscall(ThreadId tid, UInt syscall, UWord *arguments, UInt count)
{
    rs_state_before_syscall(tid, syscall);
    if (syscall == __NR_execve || syscall == __NR_execveat)
        finish(0);
}

static void after_syscall(ThreadId tid, UInt syscall, UWord *arguments, UInt count, SysRes result)
{
    rs_chance_syscall(tid, syscall, arguments, result);
    rs_state_after_syscall(tid, syscall, arguments, result);
}

static void register_tool(void)
{
    VG_(details_name)("runshape-cut");
    VG_(details_description)("a cutter of regions for simulators");
    VG_(details_avg_translation_sizeB)(400);

    VG_(basic_tool_funcs)(start, instrument, finish);
    VG_(needs_command_line_options)(read_option, print_usage, print_usage);
    VG_(needs_syscall_wrapper)(before_syscall, after_syscall);
    VG_(track_start_client_code)(on_resume);
    VG_(track_stop_client_code)(on_pause);
    VG_(track_pre_deliver_signal)(on_signal);
    VG_(track_pre_thread_ll_exit)(rs_batches_end_thread);
    VG_(atfork)(NULL, NULL, start_process);
    rs_tool_register();
}

VG_DETERMINE_INTERFACE_VERSION(register_tool)
