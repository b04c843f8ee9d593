/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The recorder's entry point: its options, and the events that it takes from Valgrind's core. */
#include "chance.h"
#include "chance_notes.h"
#include "family.h"
#include "instrument.h"
#include "memory_limits.h"
#include "output.h"
#include "queue.h"
#include "shortcuts.h"
#include "streams.h"
#include "tool.h"

#include "pub_tool_libcproc.h"
#include "pub_tool_options.h"
#include "pub_tool_vkiscnums.h"

/* The payload of an END chunk. */
enum { ENDED_BY_EXIT = 0, ENDED_BY_EXEC = 1 };

#ifdef RS_HAS_COMPACT_PROBES
RsOptions rs_options = {.compact = True, .shortcuts = True, .second_core = True};
#else
RsOptions rs_options = {.shortcuts = True, .second_core = True};
#endif

static void read_machine(const HChar *text)
{
    UInt *numbers = (UInt *)&rs_options.machine;
    for (UInt i = 0; i < sizeof(RsMachine) / sizeof *numbers && *text; i++) {
        HChar *end;
        numbers[i] = VG_(strtoull10)(text, &end);
        text = end + (*end == ',');
    }
    rs_options.has_memory_detail = True;
}

static Bool read_option(const HChar *argument)
{
    const HChar *machine;
    if VG_STR_CLO (argument, "--machine", machine) {
        read_machine(machine);
        return True;
    }
    return rs_tool_read_option(argument) ||
           VG_XACT_CLO(argument, "--compact=no", rs_options.compact, False) ||
           VG_XACT_CLO(argument, "--second-core=no", rs_options.second_core, False) ||
           VG_XACT_CLO(argument, "--wide=no", rs_options.wide, False) ||
           VG_XACT_CLO(argument, "--shortcuts=no", rs_options.shortcuts, False) ||
           VG_STR_CLO(argument, "--folder", rs_options.folder) ||
           VG_INT_CLO(argument, "--journal-fd", rs_options.journal_fd) ||
           VG_INT_CLO(argument, "--messages-fd", rs_options.messages_fd) ||
           VG_INT_CLO(argument, "--continues", rs_options.continues_us) ||
           VG_INT_CLO(argument, "--interval", rs_options.interval_instructions) ||
           VG_INT_CLO(argument, "--skip", rs_options.skip_instructions) ||
           VG_INT_CLO(argument, "--length", rs_options.length_instructions) ||
           VG_STR_CLO(argument, "--from-function", rs_options.from_function);
}

static void print_usage(void)
{
    VG_(printf)("    Start this tool with `runshape record`.\n");
}

static void start(void)
{
    if (!rs_options.folder || !rs_options.journal_fd || rs_options.interval_instructions <= 0)
        VG_(fmsg_bad_option)("--folder", "Start this tool with `runshape record`.\n");
    rs_family_init();
    rs_modules_init();
    rs_blocks_init();
    if (rs_options.has_memory_detail) {
        rs_models_init(rs_options.machine);
        rs_queue_init();
    }
    rs_streams_init();
    rs_file_start(False);
    rs_chance_start();
}

static void finish(Int exit_status)
{
    rs_streams_write_tails();
    rs_chance_notes_write();
    rs_output_event("END ", ENDED_BY_EXIT);
}

static IRSB *instrument(VgCallbackClosure *closure, IRSB *in, const VexGuestLayout *layout,
                        const VexGuestExtents *extents, const VexArchInfo *host, IRType guest_word,
                        IRType host_word)
{
    rs_tool_prepare(in);
    return rs_instrument(in);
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
    rs_journal_fork();
}

static void on_fork_child(ThreadId tid)
{
    rs_queue_forget_thread();
    rs_streams_forget();
    rs_chance_notes_forget();
    rs_file_start(True);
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
        rs_chance_notes_write();
        rs_output_event("END ", ENDED_BY_EXEC);
    }
}

static void after_syscall(ThreadId tid, UInt syscall, UWord *arguments, UInt count, SysRes result)
{
    rs_chance_after_syscall(tid, syscall, arguments, result);
    rs_limits_after_syscall(tid, syscall, arguments, result);
    if (is_exec(syscall)) {
        rs_family_exec_failed();
        rs_output_event("MORE", sr_Err(result));
    }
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
    VG_(needs_syscall_wrapper)(before_syscall, after_syscall);
    VG_(track_start_client_code)(on_resume);
    VG_(track_stop_client_code)(on_pause);
    VG_(track_pre_deliver_signal)(on_signal);
    VG_(track_pre_thread_ll_exit)(rs_stream_end);
    VG_(atfork)(before_fork, on_fork_parent, on_fork_child);
    rs_tool_register();
}

VG_DETERMINE_INTERFACE_VERSION(register_tool)
