/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The Valgrind tool that cuts. cutting/folder.h says what it is given. */
#include "batches.h"
#include "chance_helpers.h"
#include "chance_replay.h"
#include "folder.h"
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

static const HChar *folder;
static Bool is_planned_program;

static void start_process(ThreadId tid)
{
    Long turn = rs_folder_take_turn();
    rs_chance_replay(rs_folder_chance_path(turn));
    rs_batches_follow(rs_folder_start_process(turn) ? rs_plan.header.thread : 0);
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
    static const RsStateKeeper keeper = {rs_state_open, rs_state_close, rs_state_take};
    is_planned_program = rs_folder_open(folder, VG_(args_the_exename));
    rs_tool_start();
    rs_markers_init();
    rs_state_init();
    rs_windows_init(rs_state_is_wanted ? &keeper : NULL);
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
