#include "tracer.h"

#include "burst.h"
#include "changes.h"

#include <errno.h>
#include <search.h>
#include <sys/epoll.h>
#include <sys/ptrace.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SYSTEM_CALL_STOP = SIGTRAP | 0x80, RESTART_UNLESS_HANDLED = 514 };
enum { FLUSH_MS = 100, QUIET_MS = 10, LONGEST_PARTING_MS = 1000, MS_IN_NS = 1000000 };

static void *tracees; /* a tree, by id */
static int epoll, stops;
static bool is_parting;

static int by_id(const void *left, const void *right)
{
    return ((const RsTracee *)left)->id - ((const RsTracee *)right)->id;
}

static RsTracee *known(int id)
{
    RsTracee **found = tfind(&(RsTracee){.id = id}, &tracees, by_id);
    return found ? *found : NULL;
}

static RsTracee *add(int id)
{
    RsTracee *thread = rs_alloc(1, sizeof *thread);
    thread->id = id;
    rs_timer_init(&thread->timer, id);
    if (is_parting)
        rs_timer_deinit(&thread->timer);
    tsearch(thread, &tracees, by_id);
    return thread;
}

static void forget(int id)
{
    RsTracee *thread = known(id);
    if (!thread)
        return;
    rs_tracee_deinit(thread);
    tdelete(thread, &tracees, by_id);
    rs_free(thread);
}

const char *rs_tracer_attach(int pid)
{
    sigset_t child;
    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &child, NULL);
    epoll = epoll_create1(0);
    stops = signalfd(-1, &child, SFD_NONBLOCK);
    epoll_ctl(epoll, EPOLL_CTL_ADD, stops, &(struct epoll_event){.events = EPOLLIN});

    RsCache trial;
    if (rs_cache_init(&trial) < 0)
        return "shared memory is refused";
    rs_cache_deinit(&trial);
    long options = PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACEEXEC |
                   PTRACE_O_TRACESYSGOOD;
    if (ptrace(PTRACE_SEIZE, pid, NULL, options) != 0)
        return "ptrace is refused, as under a debugger, or where kernel.yama.ptrace_scope is over 1";
    return rs_watch_changes(pid, epoll) ? NULL
                                        : "the kernel's events, or locked memory for them, are refused";
}

/* The thread that made it has taken the id of its process. */
static void on_exec(int pid)
{
    unsigned long former = pid;
    ptrace(PTRACE_GETEVENTMSG, pid, NULL, &former);
    forget(former);
    forget(pid);
    rs_process_forget(pid);
    add(pid);
    ptrace(PTRACE_CONT, pid, NULL, NULL);
}

/* Under a tracer even an ignored signal wakes its thread, and some calls would then fail. */
static void restart_unless_handled(int id)
{
    struct user_regs_struct registers;
    if (ptrace(PTRACE_GETREGS, id, NULL, &registers) == 0 && (int64_t)registers.orig_rax >= 0 &&
        registers.orig_rax != __NR_close && (int64_t)registers.rax == -EINTR) {
        registers.rax = -RESTART_UNLESS_HANDLED;
        ptrace(PTRACE_SETREGS, id, NULL, &registers);
    }
}

static bool is_fault(const siginfo_t *info)
{
    int number = info->si_signo;
    return info->si_code > 0 &&
           (number == SIGSEGV || number == SIGBUS || number == SIGFPE || number == SIGILL);
}

/* A fault in the cache is dropped. The instruction faults again in its own place, which the signal names. */
static void on_signal(RsTracee *thread, int number)
{
    siginfo_t info = {0};
    ptrace(PTRACE_GETSIGINFO, thread->id, NULL, &info);
    if (thread->activity == RS_IN_OWN_CODE || thread->activity == RS_CALLING)
        restart_unless_handled(thread->id);
    bool is_tick = number == RS_TICK && info.si_code > 0 && info.si_code != SI_KERNEL;
    if (is_tick && !is_parting) {
        rs_on_tick(thread);
        return;
    }
    bool is_dropped = is_tick || (thread->activity == RS_IN_CACHE && is_fault(&info));
    rs_interrupt(thread);
    ptrace(PTRACE_CONT, thread->id, NULL, is_dropped ? 0L : (long)number);
}

static void on_stop(int id, int status)
{
    int number = WSTOPSIG(status), event = status >> 16;
    if (event == PTRACE_EVENT_EXEC) {
        on_exec(id);
        return;
    }
    RsTracee *thread = known(id) ?: add(id);
    if (event) {
        bool is_stopped_by_job_control = event == PTRACE_EVENT_STOP && number != SIGTRAP;
        rs_interrupt(thread);
        ptrace(is_stopped_by_job_control ? PTRACE_LISTEN : PTRACE_CONT, id, NULL, NULL);
    } else if (number == SYSTEM_CALL_STOP) {
        rs_on_system_call(thread);
    } else {
        on_signal(thread, number);
    }
}

/* Returns how many threads had stopped or ended. `has_ended` is set if `pid` has. */
static uint32_t serve(int pid, int wait_ms, bool *has_ended)
{
    struct epoll_event ready;
    struct signalfd_siginfo notice;
    uint32_t served = 0;
    epoll_wait(epoll, &ready, 1, wait_ms);
    while (read(stops, &notice, sizeof notice) < 0 && errno == EINTR) {
    }
    rs_take_changes();
    for (int status, id; (id = waitpid(-1, &status, __WALL | WNOHANG)) > 0; served++) {
        if (WIFSTOPPED(status)) {
            on_stop(id, status);
        } else {
            forget(id);
            *has_ended = *has_ended || id == pid;
        }
    }
    return served;
}

static void stop_timer(const void *node, VISIT order, int depth)
{
    (void)depth;
    if (order == postorder || order == leaf)
        rs_timer_deinit(&(*(RsTracee *const *)node)->timer);
}

/* A tick that was still on its way would stop its process for good. */
static void part(void)
{
    bool has_ended;
    is_parting = true;
    twalk(tracees, stop_timer);
    uint64_t end_ns = rs_now_ns() + (uint64_t)LONGEST_PARTING_MS * MS_IN_NS, busy_ns = rs_now_ns();
    while (tracees && rs_now_ns() < RS_MIN(end_ns, busy_ns + QUIET_MS * MS_IN_NS)) {
        if (serve(0, QUIET_MS, &has_ended))
            busy_ns = rs_now_ns();
    }
}

void rs_tracer_run(int pid)
{
    uint64_t flushed_ns = rs_now_ns();
    for (bool has_ended = false; !has_ended;) {
        serve(pid, FLUSH_MS, &has_ended);
        if (rs_now_ns() - flushed_ns > FLUSH_MS * MS_IN_NS) {
            rs_file_flush();
            flushed_ns = rs_now_ns();
        }
    }
    part();
    rs_file_flush();
}
