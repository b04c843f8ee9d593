/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-or-later */
#include "plan.h"

RsPlan rs_plan;

static bool read_exactly(int fd, void *target, size_t size)
{
    return RS_KERNEL(read, fd, target, size) == (int64_t)size;
}

/* A process that has given up the right to read it has no plan, and only runs. */
void rs_plan_read(const char *path)
{
    int fd = rs_open(path, O_RDONLY, 0);
    RsPlan plan = {0};
    if (fd < 0)
        return;
    if (read_exactly(fd, &plan.header, sizeof plan.header)) {
        plan.markers = rs_alloc(1 + plan.header.marker_count, sizeof(RsMarker));
        plan.windows = rs_alloc(plan.header.window_count, sizeof(RsWindow));
        if (read_exactly(fd, plan.markers + 1, plan.header.marker_count * sizeof(RsMarker)) &&
            read_exactly(fd, plan.windows, plan.header.window_count * sizeof(RsWindow)))
            rs_plan = plan;
    }
    RS_KERNEL(close, fd);
}
