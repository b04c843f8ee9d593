/* Asks elfutils' libdw for the source line and the inlined calls of each of many addresses.
 *
 * A profile needs every instruction of every hot function, so each unit's tree is walked once for them all.
 * llvm-symbolizer answers for one address at a time, which makes the whole of `infer` over twice as slow on a
 * large program, and addr2line does not say on which line a function starts. */
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdbool.h>
#include <string.h>

enum { MAX_DEPTH = 1024, NO_SCOPE = -1, DAMAGED = -1 };
enum { AT_GNU_DISCRIMINATOR = 0x2136 }; /* missing from dwarf.h */

/* These three are as in binary/dwarf.py. Their strings last until rs_dwarf_close. */
struct rs_section {
    const char *name;
    void *data;
    uint64_t size_bytes;
};

struct rs_place {
    uint64_t address;
    int64_t line, discriminator, scope;
    const char *folder, *file;
};

struct rs_scope {
    int64_t parent, call_line, call_discriminator, line;
    const char *linkage_name, *name;
};

struct search {
    struct rs_place *places, *places_end; /* by address */
    struct rs_scope *scopes;
    int64_t scope_count, scope_room;
    uint64_t dropped_bytes; /* of the longest function that the linker dropped from this unit */
    bool is_damaged;
};

/* The caller unpacks the compressed sections that are needed: libdw would unpack them all, on one core and
 * with no limit on their size, and before 0.189 it knows no zstd. */
static void replace_compressed(Elf *elf, const struct rs_section *unpacked, int64_t count)
{
    size_t names = 0;
    elf_getshdrstrndx(elf, &names);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        Elf64_Shdr *header = elf64_getshdr(section);
        if (!header || !(header->sh_flags & SHF_COMPRESSED))
            continue;
        const char *name = elf_strptr(elf, names, header->sh_name);
        Elf_Data *data = elf_getdata(section, NULL);
        if (!name || !data)
            continue;
        header->sh_flags &= ~SHF_COMPRESSED;
        data->d_size = 0;
        for (int64_t i = 0; i < count; i++) {
            if (!strcmp(name, unpacked[i].name)) {
                data->d_buf = unpacked[i].data;
                data->d_size = unpacked[i].size_bytes;
            }
        }
    }
}

/* Returns NULL if the file is damaged. */
Dwarf *rs_dwarf_open(int fd, const struct rs_section *unpacked, int64_t count)
{
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP_PRIVATE, NULL);
    replace_compressed(elf, unpacked, count);
    Dwarf *dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
    if (!dwarf)
        elf_end(elf);
    return dwarf;
}

void rs_dwarf_close(Dwarf *dwarf)
{
    Elf *elf = dwarf_getelf(dwarf);
    dwarf_end(dwarf);
    elf_end(elf);
}

static struct rs_place *first_place_from(const struct search *search, uint64_t address)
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

/* An iterator over the places within an entry's code. */
struct covered {
    Dwarf_Die *entry;
    ptrdiff_t range;
    Dwarf_Addr base;
    struct rs_place *next, *end;
};

static struct rs_place *next_covered(struct search *search, struct covered *covered)
{
    while (covered->next >= covered->end) {
        Dwarf_Addr start, end;
        covered->range = dwarf_ranges(covered->entry, covered->range, &covered->base, &start, &end);
        search->is_damaged |= covered->range < 0;
        if (covered->range <= 0)
            return NULL;
        /* Linkers leave the debug information of the functions that they drop, at an address near 0. */
        if (start > 1 && start < UINT64_MAX - 1) {
            covered->next = first_place_from(search, start);
            covered->end = first_place_from(search, end);
        } else if (end - start > search->dropped_bytes) {
            search->dropped_bytes = end - start;
        }
    }
    return covered->next++;
}

/* These two look in the entry's abstract origin and declaration too. */
static uint32_t number_of(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number;
    return dwarf_formudata(dwarf_attr_integrate(entry, name, &attribute), &number) ? 0 : number;
}

static const char *string_of(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(entry, name, &attribute));
}

/* Returns the new scope, or NO_SCOPE if it holds none of the places. */
static int64_t add_scope(struct search *search, Dwarf_Die *entry, int64_t parent)
{
    struct covered covered = {.entry = entry};
    int64_t scope = NO_SCOPE;
    for (struct rs_place *place; (place = next_covered(search, &covered));)
        scope = place->scope = search->scope_count;
    if (scope == NO_SCOPE || search->scope_count++ >= search->scope_room)
        return scope;
    const char *linkage_name = string_of(entry, DW_AT_linkage_name);
    search->scopes[scope] = (struct rs_scope){
        .parent = parent,
        .call_line = parent == NO_SCOPE ? 0 : number_of(entry, DW_AT_call_line),
        .call_discriminator = parent == NO_SCOPE ? 0 : number_of(entry, AT_GNU_DISCRIMINATOR),
        .line = number_of(entry, DW_AT_decl_line),
        .linkage_name = linkage_name ? linkage_name : string_of(entry, DW_AT_MIPS_linkage_name),
        .name = string_of(entry, DW_AT_name),
    };
    return scope;
}

/* A function can be defined anywhere in the tree: in a namespace, a class or another function. */
static void find_scopes(struct search *search, Dwarf_Die *parent, int64_t around, int depth)
{
    Dwarf_Die entry;
    int status = depth < MAX_DEPTH ? dwarf_child(parent, &entry) : DAMAGED;
    for (; status == 0 && !search->is_damaged; status = dwarf_siblingof(&entry, &entry)) {
        int64_t scope = around;
        if (dwarf_tag(&entry) == DW_TAG_subprogram)
            scope = add_scope(search, &entry, NO_SCOPE);
        else if (dwarf_tag(&entry) == DW_TAG_inlined_subroutine && around != NO_SCOPE)
            scope = add_scope(search, &entry, around);
        find_scopes(search, &entry, scope, depth + 1);
    }
    search->is_damaged |= status < 0;
}

static void find_lines(struct search *search, Dwarf_Die *unit)
{
    Dwarf_Lines *rows;
    size_t row_count;
    search->is_damaged |= dwarf_getsrclines(unit, &rows, &row_count) != 0;
    const char *folder = string_of(unit, DW_AT_comp_dir);
    struct covered covered = {.entry = unit};
    for (struct rs_place *place; !search->is_damaged && (place = next_covered(search, &covered));) {
        /* libdw sorts the rows of a dropped function in among those of the code that lies there. */
        if (place->address <= search->dropped_bytes) {
            place->scope = NO_SCOPE;
            continue;
        }
        Dwarf_Line *row = dwarf_getsrc_die(unit, place->address);
        int line;
        unsigned discriminator;
        if (dwarf_lineno(row, &line) || dwarf_linediscriminator(row, &discriminator))
            continue;
        place->line = (unsigned)line;
        place->discriminator = discriminator;
        place->folder = folder;
        place->file = dwarf_linesrc(row, NULL, NULL);
    }
}

/* Fills in the places, and up to `scope_room` scopes. Returns how many scopes there are, or DAMAGED.
 * `shared` is the file into which dwz moved what several binaries have in common, or NULL. */
int64_t rs_dwarf_locate(Dwarf *dwarf, Dwarf *shared, struct rs_place *places, int64_t place_count,
                        struct rs_scope *scopes, int64_t scope_room)
{
    struct search search = {
        .places = places, .places_end = places + place_count, .scopes = scopes, .scope_room = scope_room};
    if (shared)
        dwarf_setalt(dwarf, shared);
    Dwarf_CU *cursor = NULL;
    Dwarf_Die unit;
    int status;
    while (!(status = dwarf_get_units(dwarf, cursor, &cursor, NULL, NULL, &unit, NULL))) {
        struct covered covered = {.entry = &unit};
        search.dropped_bytes = 0;
        if (!dwarf_hasattr(&unit, DW_AT_stmt_list) || !next_covered(&search, &covered))
            continue;
        Dwarf_Die split_unit = {0}; /* in a .dwo file, after -gsplit-dwarf */
        dwarf_cu_info(cursor, NULL, NULL, NULL, &split_unit, NULL, NULL, NULL);
        find_scopes(&search, split_unit.addr ? &split_unit : &unit, NO_SCOPE, 0);
        find_lines(&search, &unit);
    }
    return status < 0 || search.is_damaged ? DAMAGED : search.scope_count;
}
