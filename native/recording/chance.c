/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-or-later */
#include "chance.h"

enum { WATCHED_DESCRIPTORS = 1024, TIME_BYTES = 16 };
enum { RANDOM_DEVICE = 1 << 8 | 8, URANDOM_DEVICE = 1 << 8 | 9 };

/* Only these are looked at when they are read, which saves a system call for every other read. */
static bool may_be_random[WATCHED_DESCRIPTORS] = {[0] = true};

static bool is_random_device(uint64_t fd)
{
    struct stat status;
    if (fd >= WATCHED_DESCRIPTORS || !may_be_random[fd])
        return false;
    return may_be_random[fd] = RS_KERNEL(fstat, fd, &status) == 0 &&
                               (status.st_mode & RS_FILE_TYPE) == RS_CHARACTER_DEVICE &&
                               (status.st_rdev == RANDOM_DEVICE || status.st_rdev == URANDOM_DEVICE);
}

int64_t rs_chance_after_syscall(uint64_t syscall, const uint64_t *arguments, int64_t result)
{
    switch (syscall) {
#ifdef __x86_64__
    case __NR_time:
        rs_chance_pass(RS_SECONDS, &result, sizeof result);
        if (arguments[0])
            *(int64_t *)arguments[0] = result;
        break;
    case __NR_open:
#endif
    case __NR_openat:
        if (result < WATCHED_DESCRIPTORS)
            may_be_random[result] = true;
        break;
    case __NR_read:
        if (is_random_device(arguments[0]))
            rs_chance_pass(RS_RANDOM_BYTES, (void *)arguments[1], result);
        break;
    case __NR_getrandom:
        rs_chance_pass(RS_RANDOM_BYTES, (void *)arguments[0], result);
        break;
    case __NR_gettimeofday:
        if (arguments[0])
            rs_chance_pass(RS_TIMES_OF_DAY, (void *)arguments[0], TIME_BYTES);
        break;
    case __NR_clock_gettime:
        if (arguments[0] < RS_CHANCE_KINDS - RS_FIRST_CLOCK)
            rs_chance_pass(RS_FIRST_CLOCK + arguments[0], (void *)arguments[1], TIME_BYTES);
        break;
    }
    return result;
}
