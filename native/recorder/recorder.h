/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What every file of the recorder needs. docs/reference/file-formats.md describes what it writes. */
#ifndef RS_RECORDER_H
#define RS_RECORDER_H

#include "pub_tool_basics.h"

#include "pub_tool_hashtable.h"
#include "pub_tool_libcassert.h"
#include "pub_tool_libcbase.h"
#include "pub_tool_libcprint.h"
#include "pub_tool_mallocfree.h"
#include "pub_tool_tooliface.h"
#include "pub_tool_vki.h"

#define RS_INLINE static inline __attribute__((always_inline))
/* On x86-64 the hottest files are built a second time, for AVX2 and BMI2. */
#ifdef RS_WIDE_BUILD
#define RS_BUILD_OF(function) function##_wide
#else
#define RS_BUILD_OF(function) function
#endif

#define RS_NEVER (1LL << 62)
#define RS_GOLDEN 0x9e3779b97f4a7c15ULL

typedef struct {
    UInt sets, ways;
} RsCacheShape;

/* --machine gives these numbers in this order, already checked. */
typedef struct {
    UInt line_bytes;
    RsCacheShape l1i, l1d, l2, ll; /* l2 may have no sets */
    UInt counters, history_bits, targets;
} RsMachine;

typedef struct {
    const HChar *folder;
    Long interval_instructions;
    Long skip_instructions;
    Long length_instructions; /* 0 for no limit */
    const HChar *from_function;
    Bool has_memory_detail;
    RsMachine machine;
    Bool compact, shortcuts, wide,
        second_core; /* these only make it faster, and can be turned off to check that */
} RsOptions;

extern RsOptions rs_options;

/* In Valgrind's core, but not in the headers that it installs. */
extern SysRes VG_(do_syscall)(UWord number, UWord, UWord, UWord, UWord, UWord, UWord, UWord, UWord);
extern Int VG_(safe_fd)(Int fd);
extern SysRes VG_(pread)(Int fd, void *buffer, Int size, OffT offset);
extern void VG_(demangle)(Bool cxx, Bool z_encoding, const HChar *symbol, const HChar **name);

static inline void *rs_alloc(SizeT count, SizeT size)
{
    return VG_(calloc)("runshape", count ? count : 1, size);
}

/* Returns `array` with room for `needed` elements. */
static inline void *rs_grow(void *array, SizeT *capacity, SizeT needed, SizeT element_bytes)
{
    if (needed <= *capacity)
        return array;
    *capacity = 2 * needed;
    return VG_(realloc)("runshape", array, *capacity * element_bytes);
}

static inline ULong rs_hash(ULong seed, ULong value)
{
    ULong mixed = (seed ^ value) * RS_GOLDEN;
    return mixed ^ (mixed >> 32);
}

#endif
