/* Prints what it finds out about itself and its children. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile long shared;
static __thread long own = 7;

static void reap(const char *what)
{
    int status;
    wait(&status);
    printf("%s: %d\n", what, status);
}

static void *spin(void *none)
{
    for (;;)
        own++;
}

static void *outlive_main(void *main_thread)
{
    pthread_join((pthread_t)main_thread, NULL);
    printf("last, with %ld\n", own);
    return NULL;
}

static void descriptors(void)
{
    struct stat status;
    int open_count = 0;
    for (int fd = 3; fd < 1100; fd++)
        close(fd);
    for (int fd = 3; fd < 1100; fd++)
        open_count += fstat(fd, &status) == 0;
    printf("%d open; took %d\n", open_count, dup2(1, 1023) + dup2(1, 1022));
}

int main(int count, char **words)
{
    char path[999] = "", *again[] = {"another name", "again", NULL};
    pthread_t thread;
    pid_t child;
    setbuf(stdout, NULL);
    readlink("/proc/self/exe", path, sizeof path - 1);
    printf("%s is %s\n", words[0], path);
    if (count > 1)
        return 3;
    descriptors();

    if (!vfork())
        shared = 5, _exit(4);
    reap("vfork");
    printf("shared %ld\n", shared);
    printf("spawn %d\n", posix_spawn(&child, "/no/such/program", NULL, NULL, again, environ));
    posix_spawn(&child, "/proc/self/exe", NULL, NULL, again, environ), reap("spawn");
    if (!fork())
        fexecve(open(path, O_RDONLY | O_CLOEXEC), again, environ);
    reap("fexecve");
    execve(path, (char **)8, environ), printf("bad arguments %d\n", errno);
    execve("/etc/passwd", again, environ), printf("no program %d\n", errno);

    if (!fork()) {
        pthread_create(&thread, NULL, spin, NULL);
        if (!fork())
            _exit(own);
        reap("fork beside a thread");
        execve(path, again, environ);
    }
    reap("exec beside a thread");
    pthread_create(&thread, NULL, outlive_main, (void *)pthread_self());
    pthread_exit(NULL);
}
