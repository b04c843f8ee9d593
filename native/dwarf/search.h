/* What locate.c and line_table.c share. */
#ifndef RUNSHAPE_DWARF_SEARCH_H
#define RUNSHAPE_DWARF_SEARCH_H

#include <elfutils/libdw.h>
#include <stdbool.h>

enum { NO_SCOPE = -1, DAMAGED = -1 };

/* As in binary/debug_info/libdw.py. */
struct rs_section {
    void *data;
    uint64_t size_bytes;
};

/* These three are as in binary/debug_info/located.py. Their pointers last until rs_dwarf_close. */
struct rs_unit {
    Dwarf_Die entry;
    uint64_t version, split_id, addresses_offset, ranges_offset;
    const char *folder, *split_name, *producer;
};

struct rs_place {
    uint64_t address;
    int64_t unit, scope, line, discriminator;
    uint64_t row_address;  /* from where on the line table says the same */
    int64_t opening_line;  /* of the first row at this address, or else of the one that covers it */
    int64_t ends_prologue; /* likewise */
    int64_t sequence_line; /* of the first row in that run of rows */
    const char *file;
};

struct rs_scope {
    int64_t unit, parent, call_line, call_discriminator, is_part, line;
    uint64_t entry_address;
    const char *linkage_name, *name, *file;
    Dwarf_Die declaration;
};

struct search {
    struct rs_place *places, *places_end; /* by address */
    struct rs_scope *scopes;
    int64_t scope_count, scope_room;
    int64_t unit;
    Dwarf_Files *files;
    Dwarf_Addr split_base; /* what a split unit's ranges are relative to */
    uint64_t split_ranges_offset;
    const struct rs_section *split_ranges; /* NULL unless the unit is split */
    bool is_damaged;
};

/* Linkers leave the debug information of the functions that they drop, at an address near 0. */
static inline bool is_dropped(uint64_t address)
{
    return address <= 1 || address >= UINT64_MAX - 1;
}

static inline struct rs_place *first_place_from(const struct search *search, uint64_t address)
{
    struct rs_place *low = search->places, *high = search->places_end;
    while (low < high) {
        struct rs_place *middle = low + (high - low) / 2;
        if (middle->address < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Gives the unit's places their lines, from the table that starts at `table`. */
void find_lines(struct search *search, const uint8_t *table, const uint8_t *section_end);

#endif
