/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-or-later */
#include "markers.h"

#include "output.h"
#include "plan.h"
#include "table.h"

static RsMarkedSite *sites; /* from 1 */
static RsTable by_address;
static int64_t *positions;

static bool share_site(uint64_t one, uint64_t other)
{
    const RsMarker *markers = rs_plan.markers;
    return one && other <= rs_plan.header.marker_count && markers[one].address == markers[other].address &&
           rs_equals(markers[one].module, markers[other].module);
}

void rs_markers_init(void)
{
    sites = rs_alloc(1 + rs_plan.header.marker_count, sizeof *sites);
    positions = rs_alloc(1 + rs_plan.header.marker_count, sizeof *positions);
    for (uint64_t marker = 1; marker <= rs_plan.header.marker_count; marker++) {
        positions[marker] = RS_NEVER;
        if (share_site(marker - 1, marker))
            continue;
        const RsMarker *first = &rs_plan.markers[marker];
        sites[by_address.count + 1] = (RsMarkedSite){
            .address = first->address, .left = RS_NEVER, .kept_left = first->count, .marker = marker};
        rs_table_add(&by_address, first->address, by_address.count + 1);
    }
}

static bool is_named(const RsModule *module, const char *name)
{
    if (!module)
        return !name[0];
    char build_id[2 * sizeof module->elf.build_id + 1] = "";
    for (uint32_t i = 0; i < module->elf.build_id_bytes; i++)
        snprintf(build_id + 2 * i, 3, "%02x", module->elf.build_id[i]);
    const char *own = build_id[0] ? build_id : rs_file_name(module->path);
    return rs_equals(own, name);
}

static bool is_at(uint32_t site, const void *wanted)
{
    const RsLocation *location = wanted;
    return sites[site].address == location->address &&
           is_named(location->module, rs_plan.markers[sites[site].marker].module);
}

RsMarkedSite *rs_marked_site(RsLocation location)
{
    uint32_t site = rs_table_find(&by_address, location.address, is_at, &location);
    return site ? &sites[site] : NULL;
}

void rs_markers_count(bool is_followed)
{
    static bool was_followed;
    if (is_followed == was_followed)
        return;
    was_followed = is_followed;
    for (RsMarkedSite *site = sites + 1; site <= sites + by_address.count; site++) {
        if (!is_followed)
            site->kept_left = site->left;
        site->left = is_followed ? site->kept_left : RS_NEVER;
    }
}

void rs_marker_reached(RsMarkedSite *site, int64_t position)
{
    static RsBuffer payload;
    uint64_t marker = site->marker;
    positions[marker] = position;
    rs_put_number(&payload, marker);
    rs_put_number(&payload, position);
    rs_output_chunk("MARK", &payload);

    site->left = RS_NEVER;
    if (share_site(marker, marker + 1))
        site->left = rs_plan.markers[++site->marker].count - rs_plan.markers[marker].count;
}

int64_t rs_marker_position(uint64_t marker)
{
    return positions[marker];
}
