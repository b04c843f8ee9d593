/* What every file of the translator needs. docs/internals/translator.md says how it works.
 *
 * It shares a process with the program, and its own C library knows nothing of the program's threads. So all
 * of it runs under one lock (world.h), but for the signal handler and the waits in system calls. */
#ifndef RS_TRANSLATOR_H
#define RS_TRANSLATOR_H

#include "hosted.h"
#include "settings.h"

/* In the order of their encoding. */
typedef enum {
    RS_RAX,
    RS_RCX,
    RS_RDX,
    RS_RBX,
    RS_RSP,
    RS_RBP,
    RS_RSI,
    RS_RDI,
    RS_R8,
    RS_R9,
    RS_R10,
    RS_R11,
    RS_R12,
    RS_R13,
    RS_R14,
    RS_R15,
    RS_REGISTERS,
    RS_NO_REGISTER = RS_REGISTERS
} RsRegister;

/* Variables that would act on our own C library reach us behind this prefix, and the program gets them
 * without. runshape/engines/native/translator.py knows it too. */
#define RS_PASSED_ON "RUNSHAPE_PASS_"

static inline void rs_pass_on_variables(const char **environment)
{
    for (; *environment; environment++) {
        if (rs_starts_with(*environment, RS_PASSED_ON))
            *environment += strlen(RS_PASSED_ON);
    }
}

#endif
