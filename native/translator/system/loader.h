/* Does for the program what the kernel's exec would: maps it and its loader, and makes its stack. */
#ifndef RS_LOADER_H
#define RS_LOADER_H

#include "thread.h"

typedef struct {
    const char *const *command; /* as the recording names it */
    const char *real_path;      /* of the ELF file, which for a script is its interpreter */
} RsProgram;

extern RsProgram rs_program;

/* Whether the kernel would run this file, with no privileges, and rs_load can too. */
bool rs_can_load(const char *path);

/* Sets the thread's stack and address. A file that is neither ELF nor a script is given to the shell. */
void rs_load(RsThread *thread, const char *path, const char *const *arguments,
             const char *const *environment);

#endif
