/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Stands in for the `valgrind` command: runshape-launcher [--die-with-parent] OPTIONS... PROGRAM ARGS...
 * An option --share=FOLDER becomes those that give the recorder its shared files; see family.h.
 * Valgrind's core runs it again at each exec, which is how the recorder follows one. */
#define _GNU_SOURCE
#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { OWN_FAILURE = 125, CANNOT_RUN = 126 };

static bool read_elf_header(const char *path, Elf64_Ehdr *header)
{
    int fd = open(path, O_RDONLY);
    if (fd < 0)
        return false;
    bool whole = read(fd, header, sizeof *header) == sizeof *header;
    close(fd);
    return whole && memcmp(header->e_ident, ELFMAG, SELFMAG) == 0;
}

/* True for, say, a 32-bit program, which the recorder cannot run. */
static bool is_foreign(const char *program, const char *recorder)
{
    Elf64_Ehdr theirs, ours;
    return strchr(program, '/') && read_elf_header(program, &theirs) && read_elf_header(recorder, &ours) &&
           (theirs.e_machine != ours.e_machine || theirs.e_ident[EI_CLASS] != ELFCLASS64);
}

static int open_shared(const char *folder, const char *name)
{
    char *path;
    int fd = asprintf(&path, "%s/%s", folder, name) < 0 ? -1 : open(path, O_WRONLY | O_APPEND);
    /* The program may have been started with a standard stream closed. */
    int moved = fd < 0 ? -1 : fcntl(fd, F_DUPFD, STDERR_FILENO + 1);
    if (moved < 0) {
        perror(name);
        exit(OWN_FAILURE);
    }
    close(fd);
    return moved;
}

/* Returns `argv` with the option at `place` replaced. */
static char **share_files(char **argv, size_t place, const char *folder)
{
    enum { ADDED = 4 };
    int journal = open_shared(folder, "run.journal"), messages = open_shared(folder, "valgrind-messages.log");
    /* The lock lasts until the last process that inherits it ends. Some file systems have none. */
    fcntl(journal, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK});

    size_t count = place;
    while (argv[count])
        count++;
    char **longer = calloc(count + ADDED, sizeof *longer);
    if (!longer || asprintf(&longer[place], "--journal-fd=%d", journal) < 0 ||
        asprintf(&longer[place + 1], "--messages-fd=%d", messages) < 0 ||
        asprintf(&longer[place + 2], "--log-fd=%d", messages) < 0)
        exit(OWN_FAILURE);
    longer[place + 3] = "--continues=0";
    memcpy(longer, argv, place * sizeof *argv);
    memcpy(longer + place + ADDED, argv + place + 1, (count - place - 1) * sizeof *argv);
    return longer;
}

static void close_shared_files(char **options)
{
    for (int fd; **options == '-'; options++) {
        if (sscanf(*options, "--journal-fd=%d", &fd) == 1 || sscanf(*options, "--messages-fd=%d", &fd) == 1)
            close(fd);
    }
}

static const char *tool_of(char **options)
{
    for (; *options && **options == '-'; options++) {
        if (strcmp(*options, "--tool=runshape-cut") == 0)
            return "runshape-cutter";
    }
    return "runshape-recorder";
}

int main(int argc, char **argv)
{
    char self[PATH_MAX], *recorder;
    if (!realpath("/proc/self/exe", self) ||
        asprintf(&recorder, "%.*s/%s", (int)(strrchr(self, '/') - self), self, tool_of(argv + 1)) < 0) {
        perror("runshape: the recorder needs /proc");
        return OWN_FAILURE;
    }
    if (argc > 1 && strcmp(argv[1], "--die-with-parent") == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        argv++;
    }

    for (size_t i = 1; argv[i] && *argv[i] == '-'; i++) {
        if (strncmp(argv[i], "--share=", strlen("--share=")) == 0)
            argv = share_files(argv, i, argv[i] + strlen("--share="));
    }

    char **program = argv + 1;
    while (*program && **program == '-')
        program++;
    if (*program && is_foreign(*program, recorder)) {
        /* It runs unrecorded; the reader sees an exec that no file continues. */
        close_shared_files(argv + 1);
        execv(*program, program);
        perror(*program);
        return CANNOT_RUN;
    }

    setenv("VALGRIND_LAUNCHER", self, 1);
    argv[0] = recorder;
    execv(recorder, argv);
    perror(recorder);
    return OWN_FAILURE;
}
