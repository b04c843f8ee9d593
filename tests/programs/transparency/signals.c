/* Prints what its signal handlers see. */
#define _GNU_SOURCE
#include <errno.h>
#include <fenv.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <ucontext.h>
#include <unistd.h>

static sigjmp_buf back;
static char other_stack[1 << 16], *guarded;
static volatile long caught;
static int ends[2];
extern char faulting[], after_trap[];

static void handle(int number, void *handler, int flags)
{
    sigaction(number, &(struct sigaction){.sa_sigaction = handler, .sa_flags = SA_SIGINFO | flags}, NULL);
}

static void report(int number, siginfo_t *info, ucontext_t *context)
{
    stack_t stack;
    sigset_t mask;
    sigaltstack(NULL, &stack), sigprocmask(0, NULL, &mask);
    char *at = (char *)context->uc_mcontext.gregs[REG_RIP];
    printf("signal %d code %d stack %d blocked %d place %d %d %d\n", number, info->si_code, stack.ss_flags,
           sigismember(&mask, number), at == faulting, at == after_trap, at == info->si_addr);
    siglongjmp(back, 1);
}

static void unprotect(int number, siginfo_t *info, ucontext_t *context)
{
    caught += info->si_addr == guarded;
    mprotect(guarded, 4096, PROT_READ | PROT_WRITE);
}

static void count(int number)
{
    volatile double spoils_registers = caught * 1.5;
    caught++;
}

static void feed(int number)
{
    write(ends[1], "x", 1);
}

static int overflow(int depth)
{
    volatile char frame[999] = {depth};
    return overflow(depth + 1) + frame[0];
}

#define TRY(statement)                                                                                       \
    if (!sigsetjmp(back, 1))                                                                                 \
    statement

static void faults(void)
{
    sigaltstack(&(stack_t){other_stack, 0, sizeof other_stack}, NULL);
    for (const int *each = (int[]){SIGSEGV, SIGFPE, SIGILL, SIGTRAP, 0}; *each; each++)
        handle(*each, report, *each == SIGSEGV ? SA_ONSTACK : SA_NODEFER);
    TRY(__asm__ volatile("nop; faulting: movl $1, 8"));
    TRY(__asm__ volatile("int3; after_trap: nop"));
    TRY(__asm__ volatile("xor %%ecx, %%ecx; div %%ecx" :: : "rax", "rcx", "rdx"));
    TRY(__asm__ volatile("ud2"));
    TRY(__asm__ volatile(".byte 0x06"));
    TRY(__asm__ volatile("call *8"));
    TRY(((void (*)(void))other_stack)());
    TRY(((void (*)(void))16)());
    TRY(overflow(0));
}

/* Each instruction is run again, and finds its registers as they were. */
static void resumed_faults(void)
{
    char *pages = mmap(NULL, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    guarded = pages + 4096;
    handle(SIGSEGV, unprotect, 0);
    for (int turn = 0; turn < 3; turn++) {
        char *to = pages;
        long left = 6000;
        mprotect(guarded, 4096, PROT_NONE);
        __asm__ volatile("rep stosb" : "+D"(to), "+c"(left) : "a"(turn) : "memory");
        *(void **)guarded = getpid;
        mprotect(guarded, 4096, PROT_NONE);
        printf("%ld %ld %d\n", to - pages, left, (*(int (*volatile *)(void))guarded)() == getpid());
    }
    printf("resumed %ld\n", caught);
}

/* Flags and vector registers last through signals that come anywhere, and no system call is lost or doubled.
 */
static void under_a_storm(void)
{
    handle(SIGALRM, count, SA_RESTART);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
    double sum = 0;
    unsigned __int128 wide = 1;
    int file = memfd_create("", 0);
    for (long i = 0; i < 3000000; i++) {
        sum += i * 0.25, wide += wide + i;
        if (i % 100 == 0)
            write(file, "x", 1);
    }
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    printf("%f %lx %ld\n", sum, (long)(wide >> 64), lseek(file, 0, SEEK_CUR));
}

static void interrupted_calls(void)
{
    char byte;
    pipe(ends);
    for (int restarts = 1; restarts >= 0; restarts--) {
        handle(SIGALRM, feed, restarts ? SA_RESTART : SA_RESETHAND);
        ualarm(200000, 0);
        printf("read %ld\n", read(ends[0], &byte, 1));
    }
    printf("reset %d\n", signal(SIGALRM, SIG_IGN) == SIG_DFL);

    sigset_t mask, none;
    sigemptyset(&none), sigemptyset(&mask), sigaddset(&mask, SIGRTMIN);
    handle(SIGRTMIN, count, 0), sigprocmask(SIG_BLOCK, &mask, NULL);
    caught = 0;
    for (int i = 0; i < 5; i++)
        raise(SIGRTMIN);
    int result = sigsuspend(&none);
    printf("suspended %d %d %ld\n", result, errno, caught);
    sigprocmask(SIG_UNBLOCK, &mask, NULL);
    printf("queued %ld\n", caught);
}

static void *wait_for_good(void *none)
{
    for (;;)
        pause();
}

int main(void)
{
    faults(), resumed_faults(), under_a_storm(), interrupted_calls();
    pthread_t thread;
    void *result;
    pthread_create(&thread, NULL, wait_for_good, NULL), pthread_cancel(thread), pthread_join(thread, &result);
    printf("cancelled %d\n", result == PTHREAD_CANCELED);
    fflush(stdout);
    pthread_create(&thread, NULL, wait_for_good, NULL), pthread_kill(thread, SIGUSR2);
    wait_for_good(NULL);
}
