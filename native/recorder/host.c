/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the models and the writer need of an engine, from Valgrind's core. */
#include "recorder.h"

void *rs_alloc(size_t count, size_t element_bytes)
{
    return VG_(calloc)("runshape", count ? count : 1, element_bytes);
}

void *rs_realloc(void *array, size_t size_bytes)
{
    return VG_(realloc)("runshape", array, size_bytes);
}

void rs_free(void *array)
{
    VG_(free)(array);
}

void *rs_alloc_for_good(size_t size_bytes)
{
    return VG_(memset)(VG_(perm_malloc)(size_bytes, sizeof(void *)), 0, size_bytes);
}

Word rs_system_call(UWord number, UWord a, UWord b, UWord c, UWord d, UWord e, UWord f)
{
    SysRes result = VG_(do_syscall)(number, a, b, c, d, e, f, 0, 0);
    return sr_isError(result) ? -sr_Err(result) : sr_Res(result);
}

/* Valgrind keeps descriptors in this range from the program, even one that closes them all. */
Int rs_hide_descriptor(Int fd)
{
    return VG_(safe_fd)(fd);
}

const HChar *rs_demangled(const HChar *symbol)
{
    const HChar *name;
    VG_(demangle)(True, False, symbol, &name);
    return name;
}

void rs_check_limit(UInt count, UInt limit, const HChar *what)
{
    if (count >= limit) {
        VG_(umsg)("the program has over %u distinct %s, the recorder's limit\n", limit, what);
        VG_(exit)(125);
    }
}
