/* runshape-bursts FILE FREQUENCY PROGRAM WORDS...
 *
 * Becomes PROGRAM, once a process of its own traces it. So the program keeps its parent, its signals and its
 * exit status. */
#include "clock.h"
#include "code/instruction.h"
#include "file.h"
#include "tracer.h"

#include <errno.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { OWN_FAILURE = 125, CANNOT_RUN = 126, CHANNEL = 3 };

static void *checked(void *memory)
{
    if (!memory)
        _exit(OWN_FAILURE);
    return memory;
}

void *rs_alloc(size_t count, size_t element_bytes)
{
    return checked(calloc(count, element_bytes));
}

void *rs_realloc(void *array, size_t size_bytes)
{
    return checked(realloc(array, size_bytes));
}

void rs_free(void *array)
{
    free(array);
}

static _Noreturn void fail(const char *cause)
{
    fprintf(stderr, "Cannot take bursts: %s (%s). Leave out --bursts.\n", cause, strerror(errno));
    _exit(OWN_FAILURE);
}

/* Whoever reads the program's output waits until all who hold it have closed it. */
static void close_from(int first)
{
    if (syscall(SYS_close_range, first, ~0U, 0) != 0) {
        for (long fd = first; fd < sysconf(_SC_OPEN_MAX); fd++)
            close(fd);
    }
}

static _Noreturn void trace(int pid, int channel, const char *path, uint32_t frequency_hz)
{
    int own_pid = getpid(), go_on;
    dup2(channel, CHANNEL);
    close_from(CHANNEL + 1);
    signal(SIGXFSZ, SIG_IGN);
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    if (send(CHANNEL, &own_pid, sizeof own_pid, 0) < 0 || recv(CHANNEL, &go_on, sizeof go_on, 0) <= 0)
        _exit(OWN_FAILURE);

    rs_decode_init();
    rs_clock_init(frequency_hz);
    const char *refusal = rs_file_open(path) ? rs_tracer_attach(pid) : "the file cannot be written";
    if (refusal)
        fail(refusal);
    rs_file_note_own_memory(own_pid, 0, INT64_MAX);
    rs_file_flush();
    send(CHANNEL, &go_on, sizeof go_on, 0);
    for (int fd = 0; fd <= CHANNEL; fd++)
        close(fd);
    rs_tracer_run(pid);
    _exit(0);
}

/* A tick that is on its way when the tracer is killed stops the program. So the tracer's parent continues
 * the program and its job. */
static _Noreturn void watch(int pid, int channel, const char *path, uint32_t frequency_hz)
{
    int group = getpgrp(), status;
    setsid();
    signal(SIGCHLD, SIG_DFL);
    int tracer = fork();
    if (!tracer)
        trace(pid, channel, path, frequency_hz);
    close_from(0);
    if (tracer > 0 && waitpid(tracer, &status, 0) == tracer && WIFSIGNALED(status)) {
        kill(pid, SIGCONT);
        if (group > 1)
            killpg(group, SIGCONT);
    }
    _exit(0);
}

int main(int count, char **words, char **environment)
{
    int pid = getpid(), tracer, channel[2];
    errno = EINVAL;
    if (count < 5 || socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, channel) != 0)
        fail("the tracer does not start");
    /* A grandchild, which the program cannot wait for. */
    int child = fork();
    if (!child) {
        if (!fork())
            watch(pid, channel[1], words[1], atoi(words[2]));
        _exit(0);
    }
    close(channel[1]);
    waitpid(child, NULL, 0);
    if (recv(channel[0], &tracer, sizeof tracer, 0) <= 0)
        fail("the tracer does not start");
    prctl(PR_SET_PTRACER, tracer);
    if (send(channel[0], &tracer, sizeof tracer, 0) < 0 || recv(channel[0], &tracer, sizeof tracer, 0) <= 0)
        return OWN_FAILURE;

    rs_pass_on_variables((const char **)environment);
    execve(words[3], words + 4, environment);
    fprintf(stderr, "Cannot run %s: %s. Is it a program for this machine?\n", words[4], strerror(errno));
    return CANNOT_RUN;
}
