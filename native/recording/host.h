/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-or-later */
/* What writing a recording needs of an engine, beyond models/engine.h.
 *
 * This folder is shared by all engines. It takes no locks, so an engine calls it
 * from one thread at a time. Of the C library it uses only what native/recorder/libc.c supplies. */
#ifndef RS_HOST_H
#define RS_HOST_H

#include "engine.h"

#include <asm/stat.h>
#include <asm/unistd.h>
#include <linux/errno.h>
#include <linux/fcntl.h>
#include <linux/limits.h>
#include <stdio.h>
#include <stdlib.h>

enum { RS_PAGE_BYTES = 4096 };

/* The kernel's headers define these only where there is no C library. */
enum { RS_MAY_RUN = 1, RS_MAY_WRITE = 2, RS_MAY_READ = 4 };
enum { RS_FILE_TYPE = 0170000, RS_REGULAR_FILE = 0100000, RS_CHARACTER_DEVICE = 0020000 };

/* For the arrays that translated code writes to. Left wherever the order of linking put them, they have made
 * that code twice as slow with memory detail, on an AMD EPYC. */
#define RS_PAGE_ALIGNED __attribute__((aligned(RS_PAGE_BYTES)))

/* Returns the result, or the negative of an error number. */
int64_t rs_system_call(uint64_t number, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t);

/* RS_KERNEL(close, fd) */
#define RS_KERNEL(name, ...) RS_WITH_SIX(__NR_##name, ##__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define RS_WITH_SIX(number, a, b, c, d, e, f, ...)                                                           \
    rs_system_call(number, (uint64_t)(a), (uint64_t)(b), (uint64_t)(c), (uint64_t)(d), (uint64_t)(e),        \
                   (uint64_t)(f))

/* Moves a descriptor to where the program cannot close it, and marks it to be closed by an exec. */
int rs_hide_descriptor(int fd);

/* Starts a thread in `function`, which must not return. Returns its id, or the negative of an error. */
int64_t rs_start_thread(uint64_t clone_flags, void *stack_top, void (*function)(void));

/* The symbol itself if it is not mangled. Valid until the next call. */
const char *rs_demangled(const char *symbol);

/* Ends the process if `count` has reached `limit`. */
void rs_check_limit(uint32_t count, uint32_t limit, const char *what);

/* Zeroed memory that is never freed. */
void *rs_alloc_for_good(size_t size_bytes);

static inline bool rs_equals(const char *text, const char *other)
{
    return strcmp(text, other) == 0;
}

static inline bool rs_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* The list ends in NULL. */
static inline bool rs_starts_with_any(const char *text, const char *const *prefixes)
{
    while (*prefixes && !rs_starts_with(text, *prefixes))
        prefixes++;
    return *prefixes != NULL;
}

static inline const char *rs_file_name(const char *path)
{
    for (const char *slash; (slash = strchr(path, '/'));)
        path = slash + 1;
    return path;
}

static inline char *rs_copy_text(const char *text)
{
    return memcpy(rs_alloc_for_good(strlen(text) + 1), text, strlen(text));
}

static inline int rs_open(const char *path, int flags, int mode)
{
    return RS_KERNEL(openat, AT_FDCWD, path, flags | O_CLOEXEC, mode);
}

static inline uint64_t rs_soft_limit(int resource)
{
    uint64_t soft_and_hard[2] = {UINT64_MAX};
    RS_KERNEL(prlimit64, 0, resource, NULL, soft_and_hard);
    return soft_and_hard[0];
}

static inline uint32_t rs_allowed_cores(void)
{
    uint64_t allowed[64] = {0};
    uint32_t cores = 0;
    RS_KERNEL(sched_getaffinity, 0, sizeof allowed, allowed);
    for (uint32_t i = 0; i < sizeof allowed / sizeof *allowed; i++)
        cores += __builtin_popcountll(allowed[i]);
    return cores;
}

static inline bool rs_stat(const char *path, struct stat *status)
{
    return RS_KERNEL(newfstatat, AT_FDCWD, path, status) == 0;
}

#endif
