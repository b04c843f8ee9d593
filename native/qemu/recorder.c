/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The plugin that records. */
#include "process_file.h"
#include "threads.h"
#include "turns.h"

#include <linux/prctl.h>

enum { CALL_CLONE = 220, KILL = 9 };

static RsProcessFile file;
static char journal_path[PATH_MAX];

void rs_note_stop(const char *reason)
{
    rs_journal_stop(&file.journal, reason);
}

static RsScan *quickest_scan(void)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2"))
        return rs_scan_wide;
#endif
    return rs_scan;
}

void rs_on_start(void)
{
    int fd = rs_hide_descriptor(rs_journal_open(journal_path));
    RS_KERNEL(prctl, PR_SET_PDEATHSIG, KILL);
    rs_file_start(&file, (RsJournal){.fd = fd}, rs_command, false);
    rs_keep_open(&file.fd, file.path);
    rs_keep_open(&file.journal.fd, journal_path);
    rs_is_triggered = !rs_settings.from_function;
    rs_blocks_init(0, 0);
    rs_turns_init(quickest_scan());
    if (rs_settings.has_memory_detail)
        rs_models_init(rs_settings.machine);
}

void rs_on_translation(const RsTranslated *block)
{
    rs_instrument(block);
}

static bool is_exec(int64_t number)
{
    return number == RS_CALL_EXECVE || number == RS_CALL_EXECVEAT;
}

/* At an exec the other threads are still running, so their unfinished intervals are lost. */
void rs_on_call(unsigned cpu, int64_t number)
{
    if (number == CALL_CLONE) {
        rs_thread_finish_turn(cpu);
        rs_turns_are_taken(true);
    }
    if (number == RS_CALL_EXIT || is_exec(number))
        rs_thread_write(cpu);
    if (number == RS_CALL_EXIT)
        rs_thread_forget(cpu);
    if (is_exec(number))
        rs_file_end(RS_ENDED_BY_EXEC);
}

void rs_on_return(unsigned cpu, int64_t number, int64_t result)
{
    if (is_exec(number))
        rs_output_event("MORE", -result);
    rs_thread_resume(cpu);
}

void rs_on_fork(unsigned cpu, bool is_child)
{
    if (!is_child) {
        rs_journal_fork(&file.journal);
        return;
    }
    rs_threads_forget();
    rs_turns_are_taken(false);
    rs_file_close(&file);
    rs_file_start(&file, file.journal, rs_command, true);
}

void rs_on_end(void)
{
    rs_threads_write();
    rs_file_end(RS_ENDED_BY_EXIT);
}
