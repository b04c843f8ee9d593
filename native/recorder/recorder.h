/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What every file of the recorder needs. docs/reference/file-formats.md describes what it writes. */
#ifndef RS_RECORDER_H
#define RS_RECORDER_H

#include "settings.h"

#include "pub_tool_basics.h"

#include "pub_tool_hashtable.h"
#include "pub_tool_libcassert.h"
#include "pub_tool_libcbase.h"
#include "pub_tool_libcprint.h"
#include "pub_tool_mallocfree.h"
#include "pub_tool_tooliface.h"
#include "pub_tool_vki.h"

/* Those of this engine alone; see also settings.h. */
typedef struct {
    Long messages_fd; /* inherited; see family.h */
    /* These only make it faster, and can be turned off to check that. */
    Bool compact, shortcuts, wide;
} RsOptions;

extern RsOptions rs_options;

/* From the vector that the program was started with; 0 if it has no such entry. */
UWord rs_auxiliary_value(UWord type);

/* In Valgrind's core, but not in the headers that it installs. */
extern SysRes VG_(do_syscall)(UWord number, UWord, UWord, UWord, UWord, UWord, UWord, UWord, UWord);
extern Int VG_(safe_fd)(Int fd);
extern Int VG_(fcntl)(Int fd, Int command, Addr argument);
extern Addr VG_(am_get_advisory_client_simple)(Addr start, SizeT size, Bool *has_room);
extern void VG_(demangle)(Bool cxx, Bool z_encoding, const HChar *symbol, const HChar **name);

#endif
