/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds modules among Valgrind's segments. */
#include "modules.h"
#include "recorder.h"

#include "pub_tool_aspacemgr.h"

#include <elf.h>

RsLocation rs_locate(Addr address)
{
    static Addr entry_point;
    if (!entry_point)
        entry_point = rs_auxiliary_value(AT_ENTRY);
    const NSegment *segment = VG_(am_find_nsegment)(address);
    const HChar *path = segment && segment->kind == SkFileC ? VG_(am_get_filename)(segment) : NULL;
    if (!path)
        return (RsLocation){NULL, address};
    ULong offset = segment->offset + (address - segment->start); /* any allocation may move `segment` */
    RsModule *module = rs_module_of(path, segment->ino);
    rs_program_has_started |= address == entry_point;
    return (RsLocation){module, rs_elf_address(&module->elf, offset)};
}
