#include "exec.h"

#include "calls.h"
#include "descriptors.h"
#include "loader.h"
#include "processes.h"
#include "switch.h"

#include <asm/resource.h>

enum { LEAST_DESCRIPTORS = 8 };
#define LEAST_ADDRESS_SPACE_BYTES (UINT64_C(2) << 30)

static const char *const *own_options;
static char own_path[PATH_MAX];
static struct stat own_file;

void rs_exec_init(const char *const *options)
{
    own_options = options;
    RS_KERNEL(readlink, "/proc/self/exe", own_path, sizeof own_path - 1);
    rs_stat(own_path, &own_file);
}

bool rs_has_room_to_start(void)
{
    return RS_MIN(rs_soft_limit(RLIMIT_AS), rs_soft_limit(RLIMIT_DATA)) >= LEAST_ADDRESS_SPACE_BYTES;
}

/* Not after a chroot, nor as a user who may not run it. */
static bool can_start_again(void)
{
    struct stat found;
    return rs_stat(own_path, &found) && found.st_dev == own_file.st_dev && found.st_ino == own_file.st_ino &&
           RS_KERNEL(access, own_path, RS_MAY_RUN) == 0 &&
           RS_KERNEL(access, "/proc/self/exe", RS_MAY_RUN) == 0 && rs_has_room_to_start() &&
           rs_soft_limit(RLIMIT_NOFILE) >= LEAST_DESCRIPTORS;
}

/* One that leads to the file without a descriptor, which the exec may close. Whether there is one. */
static bool find_path(char path[PATH_MAX], int folder, int flags)
{
    char start[PATH_MAX];
    if (rs_names_own_program(path))
        return strcpy(path, rs_program.real_path);
    if (flags & ~AT_EMPTY_PATH)
        return false;
    if (path[0] == '/' || folder == AT_FDCWD)
        return true;
    size_t size = rs_path_of(folder, start) ? strlen(start) : PATH_MAX;
    if (size + 1 + strlen(path) >= PATH_MAX || (!path[0] && !flags))
        return false;
    if (path[0])
        strcat(strcat(start, "/"), path);
    return strcpy(path, start);
}

static void add(RsBuffer *list, const char *text)
{
    rs_put_raw(list, &text, sizeof text);
}

/* Whether all of the program's list could be read. */
static bool add_programs(RsBuffer *list, uint64_t address)
{
    for (const char *text; address; address += sizeof text) {
        if (rs_copy(&text, (const void *)address, sizeof text))
            return false;
        if (!text)
            break;
        add(list, text);
    }
    add(list, NULL);
    return true;
}

static bool needs_prefix(const char *variable)
{
    static const char *const starts[] = {"LD_", "GLIBC_TUNABLES=", "MALLOC_", RS_PASSED_ON};
    char start[32] = "";
    for (size_t i = 0; i + 1 < sizeof start && !rs_copy(&start[i], variable + i, 1) && start[i]; i++) {
    }
    for (size_t i = 0; i < RS_LENGTH(starts); i++) {
        if (rs_starts_with(start, starts[i]))
            return true;
    }
    return false;
}

static void add_prefixes(const char **environment, RsBuffer *texts)
{
    for (const char **variable = environment; *variable; variable++) {
        if (needs_prefix(*variable)) {
            rs_put_raw(texts, RS_PASSED_ON, strlen(RS_PASSED_ON));
            rs_put_raw(texts, *variable, strlen(*variable) + 1);
        }
    }
    /* Only now, since the texts have moved as they grew. */
    const char *text = (const char *)texts->bytes;
    for (const char **variable = environment; *variable; variable++) {
        if (needs_prefix(*variable)) {
            *variable = text;
            text += strlen(text) + 1;
        }
    }
}

static int64_t replace_process(RsThread *thread, uint64_t number, const uint64_t *arguments)
{
    rs_finish_process(thread, RS_ENDED_BY_EXEC);
    int64_t error = rs_interruptible_call(number, arguments);
    rs_go_on(thread, -error);
    return error;
}

static int64_t follow(RsThread *thread, const char *path, uint64_t arguments, uint64_t environment)
{
    char program[PATH_MAX + 16], journal[32], continues[40];
    int journal_fd = rs_file->journal.fd;
    snprintf(program, sizeof program, "--program=%s", path);
    snprintf(journal, sizeof journal, "--journal-fd=%d", journal_fd);
    snprintf(continues, sizeof continues, "--continues=%lu", rs_file->journal.started_us);

    RsExecLists *lists = &thread->exec_lists;
    lists->arguments.size = lists->environment.size = lists->texts.size = 0;
    add(&lists->arguments, own_path);
    for (const char *const *option = own_options; *option; option++)
        add(&lists->arguments, *option);
    const char *const changing[] = {program, journal, continues, "--"};
    rs_put_raw(&lists->arguments, changing, sizeof changing);
    if (!add_programs(&lists->arguments, arguments) || !add_programs(&lists->environment, environment))
        return -EFAULT;
    add_prefixes((const char **)lists->environment.bytes, &lists->texts);

    const uint64_t call[6] = {(uint64_t)own_path, (uint64_t)lists->arguments.bytes,
                              (uint64_t)lists->environment.bytes};
    RS_KERNEL(fcntl, journal_fd, F_SETFD, 0);
    int64_t error = replace_process(thread, __NR_execve, call);
    RS_KERNEL(fcntl, journal_fd, F_SETFD, FD_CLOEXEC);
    return error;
}

int64_t rs_exec(RsThread *thread, int folder, uint64_t name, uint64_t arguments, uint64_t environment,
                int flags)
{
    struct stat status;
    char path[PATH_MAX];
    /* A search of PATH fails here, before anything is written. */
    int64_t error = RS_KERNEL(newfstatat, folder, name, &status, flags);
    if (error)
        return error;
    if (rs_read_path(path, name) && find_path(path, folder, flags) && rs_can_load(path) && can_start_again())
        return follow(thread, path, arguments, environment);
    if (rs_read_path(path, name) && rs_names_own_program(path))
        name = (uint64_t)rs_program.real_path;
    return replace_process(thread, __NR_execveat,
                           (const uint64_t[6]){folder, name, arguments, environment, flags});
}
