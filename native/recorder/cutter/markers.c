/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "markers.h"

#include "output.h"
#include "plan.h"

static VgHashTable *sites;
static Long *positions;

static Bool share_site(ULong one, ULong other)
{
    const RsMarker *markers = rs_plan.markers;
    return one && other <= rs_plan.header.marker_count && markers[one].address == markers[other].address &&
           VG_STREQ(markers[one].module, markers[other].module);
}

void rs_markers_init(void)
{
    sites = VG_(HT_construct)("runshape.sites");
    positions = rs_alloc(1 + rs_plan.header.marker_count, sizeof *positions);
    for (ULong marker = 1; marker <= rs_plan.header.marker_count; marker++) {
        positions[marker] = RS_NEVER;
        if (share_site(marker - 1, marker))
            continue;
        RsMarkedSite *site = rs_alloc(1, sizeof *site);
        const RsMarker *first = &rs_plan.markers[marker];
        *site = (RsMarkedSite){
            .address = first->address, .left = RS_NEVER, .kept_left = first->count, .marker = marker};
        VG_(HT_add_node)(sites, site);
    }
}

static Bool is_named(const RsModule *module, const HChar *name)
{
    if (!module)
        return !name[0];
    HChar build_id[2 * sizeof module->elf.build_id + 1] = "";
    for (UInt i = 0; i < module->elf.build_id_bytes; i++)
        VG_(sprintf)(build_id + 2 * i, "%02x", module->elf.build_id[i]);
    const HChar *own = build_id[0] ? build_id : VG_(strrchr)(module->path, '/') + 1;
    return VG_STREQ(own, name);
}

RsMarkedSite *rs_marked_site(RsLocation location)
{
    /* Sites of one address, in several modules, follow one another in the table's chain. */
    for (RsMarkedSite *site = VG_(HT_lookup)(sites, location.address); site; site = site->next) {
        if (site->address == location.address &&
            is_named(location.module, rs_plan.markers[site->marker].module))
            return site;
    }
    return NULL;
}

void rs_markers_count(Bool is_followed)
{
    static Bool was_followed;
    if (is_followed == was_followed)
        return;
    was_followed = is_followed;
    VG_(HT_ResetIter)(sites);
    for (RsMarkedSite *site; (site = VG_(HT_Next)(sites));) {
        if (!is_followed)
            site->kept_left = site->left;
        site->left = is_followed ? site->kept_left : RS_NEVER;
    }
}

void rs_marker_reached(RsMarkedSite *site, Long position)
{
    static RsBuffer payload;
    ULong marker = site->marker;
    positions[marker] = position;
    rs_put_number(&payload, marker);
    rs_put_number(&payload, position);
    rs_output_chunk("MARK", &payload);

    site->left = RS_NEVER;
    if (share_site(marker, marker + 1))
        site->left = rs_plan.markers[++site->marker].count - rs_plan.markers[marker].count;
}

Long rs_marker_position(ULong marker)
{
    return positions[marker];
}
