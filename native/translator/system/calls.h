/* The program's system calls. Most go to the kernel as they are, without the lock. */
#ifndef RS_CALLS_H
#define RS_CALLS_H

#include "thread.h"

/* The one that the thread's registers ask for. Returns its result, or one of those in offsets.h. */
int64_t rs_program_call(RsThread *thread);

/* Reads a path from the program's memory. Whether it is whole. */
bool rs_read_path(char path[PATH_MAX], uint64_t address);

/* Whether the path is this process's `exe` in /proc, which would lead to the translator. */
bool rs_names_own_program(const char *path);

#endif
