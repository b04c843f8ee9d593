/* Gives Python a deadline to stop at Ctrl-C, for cli/interrupt.py. Python cannot keep one itself: while a
 * library holds the interpreter's lock, no handler and no thread of Python's runs. At the deadline the process
 * becomes the program that cleans up, which ends every thread and keeps the pid and the children. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <linux/memfd.h>
#include <signal.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

enum { GRACE_MICROSECONDS = 350000, INTERRUPTED = 130 };

static pid_t owner;
static int ledger = -1;
static char *const *cleaner;
static void (*python_handler)(int);
static volatile sig_atomic_t is_counting;

static void at_deadline(int number)
{
    (void)number;
    fcntl(ledger, F_SETFD, 0);
    execv(cleaner[0], cleaner);
    _exit(INTERRUPTED);
}

static void at_interrupt(int number)
{
    int saved_errno = errno;
    if (!is_counting && getpid() == owner) {
        is_counting = 1;
        /* The mask outlasts the exec, so another Ctrl-C does not stop the cleaning. */
        struct sigaction action = {.sa_handler = at_deadline};
        sigaddset(&action.sa_mask, SIGINT);
        sigaction(SIGALRM, &action, NULL);
        setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = GRACE_MICROSECONDS}, NULL);
    }
    errno = saved_errno;
    python_handler(number);
}

/* A file in memory, to which this process and its forks append. Some builds of Python lack memfd_create. */
int rs_interrupt_open_ledger(void)
{
    ledger = syscall(SYS_memfd_create, "runshape-temporary-files", MFD_CLOEXEC);
    fcntl(ledger, F_SETFL, O_APPEND);
    return ledger;
}

/* Whether the children of a child that ends become ours, and so stay within reach. */
void rs_interrupt_adopt_orphans(int adopts)
{
    prctl(PR_SET_CHILD_SUBREAPER, (long)adopts, 0L, 0L, 0L);
}

/* Goes in front of Python's handler of SIGINT, until one is set again. `command` must stay allocated. */
void rs_interrupt_set_deadline(char *const *command)
{
    struct sigaction action;
    sigaction(SIGINT, NULL, &action);
    if (action.sa_handler == at_interrupt || action.sa_handler == SIG_IGN || action.sa_handler == SIG_DFL)
        return;
    owner = getpid();
    cleaner = command;
    python_handler = action.sa_handler;
    action.sa_handler = at_interrupt;
    sigaction(SIGINT, &action, NULL);
}
