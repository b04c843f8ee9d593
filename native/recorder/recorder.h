/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What every file of the recorder needs. docs/reference/file-formats.md describes what it writes. */
#ifndef RS_RECORDER_H
#define RS_RECORDER_H

#include "engine.h"

#include "pub_tool_basics.h"

#include "pub_tool_hashtable.h"
#include "pub_tool_libcassert.h"
#include "pub_tool_libcbase.h"
#include "pub_tool_libcprint.h"
#include "pub_tool_mallocfree.h"
#include "pub_tool_tooliface.h"
#include "pub_tool_vki.h"

/* For the arrays that translated code writes to. Left wherever the order of linking put them, they have made
 * that code twice as slow with memory detail, on an AMD EPYC. */
#define RS_PAGE_ALIGNED __attribute__((aligned(4096)))

typedef struct {
    const HChar *folder;
    Long journal_fd, messages_fd; /* inherited; see family.h */
    Long continues_us;            /* the start of the process that became this one by an exec, or 0 */
    Long interval_instructions;
    Long skip_instructions;
    Long length_instructions; /* 0 for no limit */
    const HChar *from_function;
    Bool has_memory_detail;
    RsMachine machine; /* --machine gives its numbers in order */
    /* These only make it faster, and can be turned off to check that. */
    Bool compact, shortcuts, wide, second_core;
} RsOptions;

extern RsOptions rs_options;

/* Starts this process's file; after a fork, in place of the parent's. */
void rs_file_start(Bool is_forked);

/* From the vector that the program was started with; 0 if it has no such entry. */
UWord rs_auxiliary_value(UWord type);

/* In Valgrind's core, but not in the headers that it installs. */
extern SysRes VG_(do_syscall)(UWord number, UWord, UWord, UWord, UWord, UWord, UWord, UWord, UWord);
extern Int VG_(safe_fd)(Int fd);
extern Int VG_(fcntl)(Int fd, Int command, Addr argument);
extern Addr VG_(am_get_advisory_client_simple)(Addr start, SizeT size, Bool *has_room);
extern SysRes VG_(pread)(Int fd, void *buffer, Int size, OffT offset);
extern void VG_(demangle)(Bool cxx, Bool z_encoding, const HChar *symbol, const HChar **name);

#endif
