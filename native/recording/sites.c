/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-or-later */
#include "sites.h"

#include "queue.h"
#include "table.h"

enum { MAX_SITES = 1 << 24 };

static RsTable known_sites;
static uint64_t *site_keys;

/* The models must not be reading an array that moves. */
static void *grow(void *array, size_t *capacity, size_t needed, size_t element_bytes)
{
    if (needed > *capacity)
        rs_queue_finish();
    return rs_grow(array, capacity, needed, element_bytes);
}

uint32_t rs_describe_block(RsBlock *block, RsEnding ending, bool repeats)
{
    static size_t capacity;
    /* Only once, since the models may be reading it. */
    if (!block->is_described) {
        block->is_described = true;
        rs_shapes = grow(rs_shapes, &capacity, block->id + 1, sizeof *rs_shapes);
        rs_shapes[block->id] = rs_shape_of((RsBlockFacts){
            .start = block->start,
            .link_address = block->location.address,
            .size_bytes = block->size_bytes,
            .first_instruction_bytes = block->instructions ? block->lengths[0] : 0,
            .instructions = repeats ? 0 : block->instructions,
            .ending = ending,
        });
    }
    return block->id * sizeof(RsShape);
}

static bool has_key(uint32_t site, const void *key)
{
    return site_keys[site] == *(const uint64_t *)key;
}

static uint32_t add_site(uint64_t key)
{
    static size_t capacity, key_capacity;
    uint32_t site = known_sites.count + 1;
    rs_check_limit(site, MAX_SITES, "loads and stores");
    rs_table_add(&known_sites, key, site);
    site_keys = rs_grow(site_keys, &key_capacity, site + 1, sizeof *site_keys);
    site_keys[site] = key;
    rs_sites = grow(rs_sites, &capacity, site + 1, sizeof *rs_sites);
    rs_sites[site].last_address = RS_NO_ADDRESS;
    return site;
}

uint32_t rs_describe_access(uint64_t instruction, uint32_t ordinal, uint32_t size_bytes, bool stores)
{
    uint64_t key = instruction | (uint64_t)ordinal << 52;
    uint32_t bucket_and_reach = rs_bucket_and_reach(rs_locate(instruction).address, size_bytes);
    uint32_t site = rs_table_find(&known_sites, key, has_key, &key);
    if (!site)
        site = add_site(key);
    else if (rs_sites[site].bucket_and_reach != bucket_and_reach || rs_sites[site].stores != stores)
        rs_queue_finish(); /* Other code is there now. */
    rs_sites[site].bucket_and_reach = bucket_and_reach;
    rs_sites[site].stores = stores;
    return site * sizeof(RsSite);
}
