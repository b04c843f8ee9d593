/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plan.h"

#include "pub_tool_libcfile.h"

RsPlan rs_plan;

static void read_exactly(Int fd, void *target, SizeT size)
{
    Int read = VG_(read)(fd, target, size);
    tl_assert(read == (Int)size);
}

void rs_plan_read(const HChar *path)
{
    /* A process that has given up the right to read it has no plan, and only runs. */
    Int fd = VG_(fd_open)(path, VKI_O_RDONLY, 0);
    if (fd < 0)
        return;
    RsPlanHeader *header = &rs_plan.header;
    read_exactly(fd, header, sizeof *header);
    rs_plan.markers = rs_alloc(1 + header->marker_count, sizeof(RsMarker));
    read_exactly(fd, rs_plan.markers + 1, header->marker_count * sizeof(RsMarker));
    rs_plan.windows = rs_alloc(header->window_count, sizeof(RsWindow));
    read_exactly(fd, rs_plan.windows, header->window_count * sizeof(RsWindow));
    VG_(close)(fd);
}
