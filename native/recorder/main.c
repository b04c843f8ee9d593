/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The recorder's entry point: its options, and the events that it takes from Valgrind's core. */
#include "chance_helpers.h"
#include "family.h"
#include "instrument.h"
#include "memory_limits.h"
#include "process_file.h"
#include "queue.h"
#include "shortcuts.h"
#include "streams.h"
#include "tool.h"

#include "pub_tool_libcproc.h"
#include "pub_tool_options.h"
#include "pub_tool_vkiscnums.h"

#ifdef RS_HAS_COMPACT_PROBES
RsOptions rs_options = {.compact = True, .shortcuts = True};
#else
RsOptions rs_options = {.shortcuts = True};
#endif

/* With --plain=yes the program only runs, as the one that asks for `cpuid` must. */
static Bool is_plain;
static void follow_events(void);

static Bool read_option(const HChar *argument)
{
    return rs_tool_read_option(argument) || rs_settings_read(argument) ||
           VG_XACT_CLO(argument, "--plain=yes", is_plain, True) ||
           VG_XACT_CLO(argument, "--compact=no", rs_options.compact, False) ||
           VG_XACT_CLO(argument, "--wide=no", rs_options.wide, False) ||
           VG_XACT_CLO(argument, "--shortcuts=no", rs_options.shortcuts, False) ||
           VG_INT_CLO(argument, "--messages-fd", rs_options.messages_fd);
}

static void print_usage(void)
{
    VG_(printf)("    Start this tool with `runshape record`.\n");
}

static RsScan *widest_scan(void)
{
#ifdef VGA_amd64
    if (rs_options.wide)
        return rs_scan_wide;
#endif
    return rs_scan;
}

static void start(void)
{
    if (is_plain)
        return;
    if (!rs_settings.folder || !rs_settings.journal_fd || rs_settings.interval_instructions <= 0)
        VG_(fmsg_bad_option)("--folder", "Start this tool with `runshape record`.\n");
    rs_tool_start();
    rs_blocks_init(sizeof(RsTranslation), sizeof(RsCounting));
    if (rs_settings.has_memory_detail) {
        rs_models_init(rs_settings.machine);
        rs_queue_init(widest_scan());
    }
    rs_streams_init();
    rs_family_init();
    rs_chance_start();
    follow_events();
}

static void finish(Int exit_status)
{
    if (is_plain)
        return;
    rs_streams_write_tails();
    rs_file_end(RS_ENDED_BY_EXIT);
}

static IRSB *instrument(VgCallbackClosure *closure, IRSB *in, const VexGuestLayout *layout,
                        const VexGuestExtents *extents, const VexArchInfo *host, IRType guest_word,
                        IRType host_word)
{
    rs_tool_prepare(in);
    return is_plain ? in : rs_instrument(in);
}

static void on_resume(ThreadId tid, ULong blocks_done)
{
    rs_stream_resume(tid);
}

static void on_pause(ThreadId tid, ULong blocks_done)
{
    rs_stream_pause(tid);
    if (rs_options.shortcuts)
        rs_shortcuts_update();
}

/* After this the program counter is the handler's, so a fault must be accounted for now. */
static void on_signal(ThreadId tid, Int signal, Bool alternate_stack)
{
    rs_stream_pause(tid);
}

static void before_fork(ThreadId tid)
{
    rs_queue_finish();
}

static void on_fork_parent(ThreadId tid)
{
    rs_journal_fork(&rs_file->journal);
}

static void on_fork_child(ThreadId tid)
{
    rs_queue_forget_thread();
    rs_streams_forget();
    rs_family_forked();
}

static Bool is_exec(UInt syscall)
{
    return syscall == __NR_execve || syscall == __NR_execveat;
}

/* A successful exec never reaches `finish`. */
static void before_syscall(ThreadId tid, UInt syscall, UWord *arguments, UInt count)
{
    rs_limits_before_syscall(tid, syscall);
    if (is_exec(syscall)) {
        rs_streams_write_tails();
        rs_file_end(RS_ENDED_BY_EXEC);
    }
}

static void after_syscall(ThreadId tid, UInt syscall, UWord *arguments, UInt count, SysRes result)
{
    rs_chance_syscall(tid, syscall, arguments, result);
    rs_limits_after_syscall(tid, syscall, arguments, result);
    if (is_exec(syscall)) {
        rs_family_exec_failed();
        rs_output_event("MORE", sr_Err(result));
    }
}

static void follow_events(void)
{
    VG_(needs_syscall_wrapper)(before_syscall, after_syscall);
    VG_(track_start_client_code)(on_resume);
    VG_(track_stop_client_code)(on_pause);
    VG_(track_pre_deliver_signal)(on_signal);
    VG_(track_pre_thread_ll_exit)(rs_stream_end);
    VG_(atfork)(before_fork, on_fork_parent, on_fork_child);
}

static void register_tool(void)
{
#ifdef VGA_amd64
    __builtin_cpu_init();
    rs_options.wide = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
#endif
    VG_(details_name)("runshape");
    VG_(details_description)("a recorder of exact block and edge counts");
    VG_(details_avg_translation_sizeB)(300);

    VG_(basic_tool_funcs)(start, instrument, finish);
    VG_(needs_command_line_options)(read_option, print_usage, print_usage);
    rs_tool_register();
}

VG_DETERMINE_INTERFACE_VERSION(register_tool)
