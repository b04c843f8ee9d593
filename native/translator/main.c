/* runshape-translator OPTIONS... --program=PATH -- ARGUMENTS...
 * runshape-translator --check
 *
 * The options are those of settings.h, and --cpuid (processor.h). The first process of a run has no
 * --journal-fd, and opens the journal. ARGUMENTS start with the name that the program is to see. */
#include "code/cache.h"
#include "code/decode.h"
#include "dispatch.h"
#include "processor.h"
#include "switch.h"
#include "system/exec.h"
#include "system/loader.h"
#include "system/signals.h"
#include "turns.h"

#include <linux/prctl.h>
#include <sys/auxv.h>

enum { OWN_FAILURE = 125, FIRST_FLAGS = 0x202 };

static const char *program, *cpuid;

static _Noreturn void refuse(const char *problem)
{
    fprintf(stderr, "runshape-translator: %s\n", problem);
    exit(OWN_FAILURE);
}

void rs_note_stop(const char *reason)
{
    rs_journal_stop(rs_file ? &rs_file->journal : &(RsJournal){.fd = rs_settings.journal_fd}, reason);
}

/* A processor that lacks AVX2 may not get this far. */
static int check_machine(void)
{
    enum { HAS_FSGSBASE = 2 };
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi2"))
        refuse("it needs a processor with AVX2");
    if (!(getauxval(AT_HWCAP2) & HAS_FSGSBASE))
        refuse("it needs Linux 5.9 or newer, with FSGSBASE");
    if (!rs_has_room_to_start())
        refuse("it needs 2 GiB of address space, and `ulimit -v` or `ulimit -d` is lower");
    if (!rs_cache_map())
        refuse("it is refused memory that is both writable and executable");
    return 0;
}

/* Returns the program's arguments. */
static const char **read_options(const char **words)
{
    static RsBuffer lasting;
    for (; *words && !rs_equals(*words, "--"); words++) {
        const char *path = rs_option_value(*words, "--program="),
                   *answers = rs_option_value(*words, "--cpuid=");
        program = path ? path : program;
        cpuid = answers ? answers : cpuid;
        if (!path && !answers && !rs_settings_read(*words))
            break;
        if (!path && !rs_starts_with(*words, "--journal-fd=") && !rs_starts_with(*words, "--continues="))
            rs_put_raw(&lasting, words, sizeof *words);
    }
    if (!*words || !rs_equals(*words, "--") || !program || !rs_settings.folder ||
        rs_settings.interval_instructions <= 0)
        refuse("start it with `runshape record`");
    rs_put_raw(&lasting, &(const char *){NULL}, sizeof *words);
    rs_exec_init((const char *const *)lasting.bytes);
    /* The kernel gives an empty name to a program that has none. */
    if (!words[1])
        *words-- = "";
    return words + 1;
}

static void open_journal(void)
{
    char path[PATH_MAX];
    if ((rs_settings.journal_fd = rs_journal_open(path)) < 0)
        refuse("cannot open run.journal");
    RS_KERNEL(prctl, PR_SET_PDEATHSIG, SIGKILL);
}

/* After an exec a process is named by its path, as under Valgrind. */
static const char *const *command_of(const char *const *arguments, bool is_first)
{
    size_t count = 0;
    while (arguments[count])
        count++;
    const char **command = memcpy(rs_alloc(count + 1, sizeof *command), arguments, count * sizeof *command);
    command[0] = is_first ? arguments[0] : program;
    return command;
}

int main(int count, const char **words, const char **environment)
{
    static RsProcess process;
    if (count == 2 && rs_equals(words[1], "--check"))
        return check_machine();
    uint64_t mask = rs_set_signal_mask(UINT64_MAX);
    const char **arguments = read_options(words + 1);
    bool is_first = !rs_settings.continues_us;
    if (is_first)
        open_journal();
    rs_settings.journal_fd = rs_hide_descriptor(rs_settings.journal_fd);
    rs_program.command = command_of(arguments, is_first);
    rs_file_start(&process.file, (RsJournal){.fd = rs_settings.journal_fd}, rs_program.command, false);

    rs_own_fs = __builtin_ia32_rdfsbase64();
    rs_is_triggered = !rs_settings.from_function;
    rs_processor_init(cpuid);
    rs_decode_init();
    rs_blocks_init(sizeof(RsOwnBlock), 0);
    rs_cache_init();
    rs_turns_init(rs_scan_wide);
    if (rs_settings.has_memory_detail)
        rs_models_init(rs_settings.machine);
    rs_signals_init(&process);

    RsThread *thread = rs_thread_new(&process, NULL);
    thread->flags = FIRST_FLAGS;
    thread->inherited_mask = mask;
    rs_pass_on_variables(environment);
    rs_load(thread, program, arguments, environment);
    rs_call_on_stack(thread, rs_run_thread, rs_thread_stack(thread));
}
