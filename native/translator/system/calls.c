#include "calls.h"

#include "descriptors.h"
#include "exec.h"
#include "frames.h"
#include "loader.h"
#include "memory_calls.h"
#include "processes.h"
#include "signals.h"
#include "switch.h"
#include "world.h"

#include <asm/prctl.h>
#include <linux/sched.h>

enum { FIRST_SHADOW_STACK_CODE = 0x3001 };

bool rs_read_path(char path[PATH_MAX], uint64_t address)
{
    /* A page at a time, since the next may not be mapped. */
    for (size_t done = 0, size; done < PATH_MAX; done += size) {
        size = RS_MIN(PATH_MAX - done, RS_PAGE_BYTES - (address + done) % RS_PAGE_BYTES);
        if (rs_copy(path + done, (const void *)(address + done), size))
            return false;
        if (memchr(path + done, '\0', size))
            return true;
    }
    return false;
}

bool rs_names_own_program(const char *path)
{
    if (!rs_starts_with(path, "/proc/"))
        return false;
    char by_pid[32];
    snprintf(by_pid, sizeof by_pid, "/proc/%d/exe", (int)RS_KERNEL(getpid));
    return rs_equals(path, "/proc/self/exe") || rs_equals(path, "/proc/thread-self/exe") ||
           rs_equals(path, by_pid);
}

static bool points_to_own_program(uint64_t address)
{
    char path[PATH_MAX];
    return address && rs_read_path(path, address) && rs_names_own_program(path);
}

static int64_t read_own_link(uint64_t buffer, int size)
{
    if (size <= 0)
        return -EINVAL;
    size = RS_MIN((size_t)size, strlen(rs_program.real_path));
    return rs_copy((void *)buffer, rs_program.real_path, size) ? -EFAULT : size;
}

static int64_t pass_on(uint64_t number, const uint64_t *arguments)
{
    rs_unlock();
    int64_t result = rs_interruptible_call(number, arguments);
    rs_lock();
    rs_world_yield();
    return result >= 0 ? rs_chance_after_syscall(number, arguments, result) : result;
}

static int64_t pass_on_path(uint64_t number, uint64_t *arguments, uint32_t place)
{
    if (points_to_own_program(arguments[place]))
        arguments[place] = (uint64_t)rs_program.real_path;
    return place && rs_is_hidden(arguments[0]) ? -EBADF : pass_on(number, arguments);
}

static int64_t arch_prctl(RsThread *thread, const uint64_t *arguments)
{
    uint64_t none = 0;
    switch (arguments[0]) {
    case ARCH_SET_FS:
        if (arguments[1] >> 47)
            return -EPERM;
        thread->fs = arguments[1];
        return 0;
    case ARCH_GET_FS:
    case ARCH_GET_GS:
        return rs_copy((void *)arguments[1], arguments[0] == ARCH_GET_FS ? &thread->fs : &none, sizeof none)
                   ? -EFAULT
                   : 0;
    case ARCH_SET_GS:
        rs_stop("uses the gs register");
    default:
        return arguments[0] >= FIRST_SHADOW_STACK_CODE ? -EINVAL : pass_on(__NR_arch_prctl, arguments);
    }
}

static int64_t end_thread(RsThread *thread, int status)
{
    uint64_t mask;
    if (rs_hold_signals(thread, &mask))
        rs_exit_thread(thread, status);
    return RS_CALL_NOT_STARTED;
}

static int64_t carry_out(RsThread *thread, uint64_t number, uint64_t *a)
{
    switch (number) {
    case __NR_mmap:
        return rs_mmap(a[0], a[1], a[2], a[3], a[4], a[5]);
    case __NR_munmap:
        return rs_munmap(a[0], a[1]);
    case __NR_mremap:
        return rs_mremap(a[0], a[1], a[2], a[3], a[4]);
    case __NR_mprotect:
    case __NR_pkey_mprotect:
        return rs_mprotect(number, a);
    case __NR_brk:
        return rs_brk(a[0]);
    case __NR_shmat:
        return rs_shmat(a[0], a[1], a[2]);

    case __NR_rt_sigaction:
        return rs_sigaction(thread, a);
    case __NR_rt_sigreturn:
        return rs_sigreturn(thread);
    case __NR_sigaltstack:
        return rs_sigaltstack(thread, a);

    case __NR_clone:
        return rs_program_clone(thread, a[0], a[1], a[2], a[3], a[4]);
    case __NR_fork:
        return rs_program_clone(thread, SIGCHLD, 0, 0, 0, 0);
    case __NR_vfork:
        return rs_program_clone(thread, CLONE_VM | CLONE_VFORK | SIGCHLD, 0, 0, 0, 0);
    case __NR_execve:
        return rs_exec(thread, AT_FDCWD, a[0], a[1], a[2], 0);
    case __NR_execveat:
        return rs_exec(thread, a[0], a[1], a[2], a[3], a[4]);
    case __NR_exit:
        return end_thread(thread, a[0]);
    case __NR_exit_group:
        rs_exit_process(thread, a[0]);
    case __NR_arch_prctl:
        return arch_prctl(thread, a);
    /* The C library does without these, as it must under Valgrind. A restartable sequence would name
     * addresses at which nothing runs. */
    case __NR_clone3:
    case __NR_rseq:
        return -ENOSYS;

    case __NR_readlink:
        return points_to_own_program(a[0]) ? read_own_link(a[1], a[2]) : pass_on(number, a);
    case __NR_readlinkat:
        return points_to_own_program(a[1]) ? read_own_link(a[2], a[3]) : pass_on(number, a);
    case __NR_open:
    case __NR_stat:
        return pass_on_path(number, a, 0);
    case __NR_openat:
    case __NR_newfstatat:
    case __NR_statx:
        return pass_on_path(number, a, 1);

    case __NR_close_range:
        return rs_close_range(a[0], a[1], a[2]);
    case __NR_dup2:
    case __NR_dup3:
        rs_vacate_descriptor(a[1]);
        /* fall through */
    case __NR_close:
    case __NR_dup:
    case __NR_fcntl:
    case __NR_flock:
    case __NR_fstat:
    case __NR_ftruncate:
    case __NR_ioctl:
    case __NR_lseek:
    case __NR_pwrite64:
    case __NR_write:
    case __NR_writev:
        return rs_is_hidden(a[0]) ? -EBADF : pass_on(number, a);
    default:
        return pass_on(number, a);
    }
}

int64_t rs_program_call(RsThread *thread)
{
    uint64_t *registers = thread->registers;
    uint64_t arguments[] = {registers[RS_RDI], registers[RS_RSI], registers[RS_RDX],
                            registers[RS_R10], registers[RS_R8],  registers[RS_R9]};
    if (thread->signal.number)
        return RS_CALL_NOT_STARTED;
    registers[RS_RCX] = thread->address;
    registers[RS_R11] = thread->flags;
    return carry_out(thread, (uint32_t)registers[RS_RAX], arguments);
}
