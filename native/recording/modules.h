/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-or-later */
/* The files that code runs from. An address means another file after dlclose, so the recording
 * names code by its module and link-time address. */
#ifndef RS_MODULES_H
#define RS_MODULES_H

#include "elf_file.h"

typedef struct RsModule {
    struct RsModule *older;
    uint32_t id, written_to;
    const char *path;
    uint64_t inode, modified_ns;
    uint64_t checked_epoch;
    bool is_permanent; /* in use before the program's entry point, so not from dlopen */
    bool is_c_library;
    bool is_runtime; /* of threads or of MPI */
    RsElf elf;
} RsModule;

typedef struct {
    RsModule *module; /* NULL for generated code */
    uint64_t address; /* for generated code, the run-time address */
} RsLocation;

/* Grows whenever an address may have come to mean other code. */
extern uint64_t rs_modules_epoch;

/* Whether its entry point has been reached, if the engine follows that. */
extern bool rs_program_has_started;

/* Whether it has loaded MPI, in which even a lone thread spins. */
extern bool rs_has_mpi;

static inline bool rs_same_location(RsLocation a, RsLocation b)
{
    return a.module == b.module && a.address == b.address;
}

/* The engine defines this. */
RsLocation rs_locate(uint64_t address);

/* Reads the file, unless it is known and unchanged. */
RsModule *rs_module_of(const char *path, uint64_t inode);

RsFunction *rs_function_at(RsLocation location);

/* Whether a function of this name starts here. A C++ name may be given without its parameters. */
bool rs_starts_function(RsLocation location, const char *name);

/* Whether the C library may run other code than this on another CPU. */
bool rs_depends_on_cpu(RsLocation location);

/* These return the id, or 0 for NULL, and queue the definition if the file lacks it. */
uint32_t rs_define_module(RsModule *module);
uint32_t rs_define_function(RsModule *module, RsFunction *function);

#endif
