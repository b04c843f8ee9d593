/* Asks elfutils' libdw for the function and the inlined calls of each of many addresses.
 *
 * A profile needs every instruction of every hot function, so each unit's tree is walked once for them all.
 * llvm-symbolizer answers for one address at a time, which makes the whole of `infer` over twice as slow on a
 * large program, and addr2line does not say on which line a function starts. */
#include "search.h"
#include <dwarf.h>
#include <string.h>

enum { MAX_DEPTH = 1024, MAX_REFERENCES = 16 };
enum { AT_GNU_DISCRIMINATOR = 0x2136 }; /* missing from dwarf.h */

/* `image` is an ELF file that names the sections, and they are given apart. So the caller can unpack only
 * what is needed, within a limit and from any compression, and can cut one unit out of a .dwp file: older
 * versions of libdw can do none of that. Returns NULL if they are damaged. */
Dwarf *rs_dwarf_open(char *image, size_t image_bytes, const struct rs_section *sections, int64_t count)
{
    elf_version(EV_CURRENT);
    Elf *elf = elf_memory(image, image_bytes);
    for (int64_t i = 0; i < count; i++) {
        Elf_Data *data = elf_getdata(elf_getscn(elf, i + 1), NULL);
        if (data) {
            data->d_buf = sections[i].data;
            data->d_size = sections[i].size_bytes;
        }
    }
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

/* An iterator over the places within an entry's code. */
struct covered {
    Dwarf_Die *entry;
    ptrdiff_t range;
    Dwarf_Addr base;
    struct rs_place *next, *end;
};

/* libdw does not know a split unit's skeleton, so it is told where a list starts, and from which address. */
static struct covered covered_by(struct search *search, Dwarf_Die *entry)
{
    struct covered covered = {.entry = entry};
    Dwarf_Attribute list;
    Dwarf_Word offset;
    Dwarf_Die unit;
    uint8_t offset_bytes;
    if (!search->split_ranges || dwarf_formudata(dwarf_attr(entry, DW_AT_ranges, &list), &offset))
        return covered;
    if (dwarf_whatform(&list) == DW_FORM_rnglistx && dwarf_diecu(entry, &unit, NULL, &offset_bytes)) {
        uint64_t header_bytes = offset_bytes == 8 ? 20 : 12, at = header_bytes + offset * offset_bytes;
        if (offset > UINT32_MAX || at + offset_bytes > search->split_ranges->size_bytes) {
            search->is_damaged = true;
            return covered;
        }
        offset = 0;
        memcpy(&offset, (const char *)search->split_ranges->data + at, offset_bytes);
        offset += header_bytes;
    }
    covered.range = search->split_ranges_offset + offset;
    covered.base = search->split_base;
    return covered;
}

static struct rs_place *next_covered(struct search *search, struct covered *covered)
{
    while (covered->next >= covered->end) {
        Dwarf_Addr start, end;
        covered->range = dwarf_ranges(covered->entry, covered->range, &covered->base, &start, &end);
        search->is_damaged |= covered->range < 0;
        if (covered->range <= 0)
            return NULL;
        if (!is_dropped(start)) {
            covered->next = first_place_from(search, start);
            covered->end = first_place_from(search, end);
        }
    }
    return covered->next++;
}

static Dwarf_Die declaration_of(Dwarf_Die entry)
{
    Dwarf_Attribute link;
    for (int i = 0; i < MAX_REFERENCES; i++) {
        Dwarf_Die earlier;
        if (!dwarf_formref_die(dwarf_attr(&entry, DW_AT_abstract_origin, &link), &earlier) &&
            !dwarf_formref_die(dwarf_attr(&entry, DW_AT_specification, &link), &earlier))
            break;
        entry = earlier;
    }
    return entry;
}

/* After link-time optimisation it may be declared in another unit, which has its own list of files. */
static const char *file_of(struct search *search, Dwarf_Die *entry)
{
    Dwarf_Attribute file;
    Dwarf_Word number;
    Dwarf_Die unit;
    Dwarf_Files *files = search->files;
    if (dwarf_formudata(dwarf_attr_integrate(entry, DW_AT_decl_file, &file), &number))
        return NULL;
    if (!search->split_ranges && (!dwarf_cu_die(file.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL) ||
                                  dwarf_getsrcfiles(&unit, &files, NULL)))
        return NULL;
    return dwarf_filesrc(files, number, NULL, NULL);
}

/* GCC splits functions, and may inline the rest back. It puts that call where the function is declared. */
static bool is_part_of(Dwarf_Die *entry, const struct rs_scope *scope, const struct rs_scope *parent)
{
    uint32_t column = number_of(entry, DW_AT_call_column);
    return scope->declaration.addr == parent->declaration.addr &&
           (!scope->line ||
            (scope->call_line == scope->line && column && column == number_of(entry, DW_AT_decl_column)));
}

/* Returns the new scope, or NO_SCOPE if it holds none of the places. */
static int64_t add_scope(struct search *search, Dwarf_Die *entry, int64_t parent)
{
    struct covered covered = covered_by(search, entry);
    int64_t number = NO_SCOPE;
    for (struct rs_place *place; (place = next_covered(search, &covered));) {
        if (place->unit == search->unit)
            number = place->scope = search->scope_count;
    }
    if (number == NO_SCOPE || search->scope_count++ >= search->scope_room)
        return number;
    const char *linkage_name = string_of(entry, DW_AT_linkage_name);
    struct rs_scope *scope = &search->scopes[number];
    *scope = (struct rs_scope){
        .unit = search->unit,
        .parent = parent,
        .line = number_of(entry, DW_AT_decl_line),
        .linkage_name = linkage_name ? linkage_name : string_of(entry, DW_AT_MIPS_linkage_name),
        .name = string_of(entry, DW_AT_name),
        .file = file_of(search, entry),
        .declaration = declaration_of(*entry),
    };
    if (parent != NO_SCOPE) {
        scope->call_line = number_of(entry, DW_AT_call_line);
        scope->call_discriminator = number_of(entry, AT_GNU_DISCRIMINATOR);
        scope->is_part = is_part_of(entry, scope, &search->scopes[parent]);
        dwarf_entrypc(entry, &scope->entry_address);
    }
    return number;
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

/* Moves `cursor`, at first NULL, to the next unit that holds any of the places, and describes it.
 * Returns 1, or 0 at the end, or DAMAGED. */
int64_t rs_dwarf_next_unit(Dwarf *dwarf, Dwarf_CU **cursor, struct rs_place *places, int64_t place_count,
                           struct rs_unit *unit)
{
    struct search search = {.places = places, .places_end = places + place_count};
    Dwarf_Die *entry = &unit->entry;
    Dwarf_Half version;
    int status;
    while (!(status = dwarf_get_units(dwarf, *cursor, cursor, &version, NULL, entry, NULL))) {
        struct covered covered = {.entry = entry};
        if (!dwarf_hasattr(entry, DW_AT_stmt_list) || !next_covered(&search, &covered))
            continue;
        dwarf_cu_info(*cursor, NULL, NULL, NULL, NULL, &unit->split_id, NULL, NULL);
        unit->version = version;
        unit->addresses_offset = number_of(entry, version < 5 ? DW_AT_GNU_addr_base : DW_AT_addr_base);
        unit->ranges_offset = number_of(entry, DW_AT_GNU_ranges_base);
        unit->folder = string_of(entry, DW_AT_comp_dir);
        unit->split_name = string_of(entry, version < 5 ? DW_AT_GNU_dwo_name : DW_AT_dwo_name);
        unit->producer = string_of(entry, DW_AT_producer);
        break;
    }
    return status < 0 || search.is_damaged ? DAMAGED : !status;
}

/* Finds the other half of a unit in the sections of a .dwo file, which may hold several, or a stale one. */
bool rs_dwarf_find_split(Dwarf *split, struct rs_unit *unit, Dwarf_Die *entry)
{
    Dwarf_CU *cursor = NULL;
    uint64_t id;
    while (!dwarf_get_units(split, cursor, &cursor, NULL, NULL, entry, NULL)) {
        if (!dwarf_cu_info(cursor, NULL, NULL, NULL, NULL, &id, NULL, NULL) && id == unit->split_id) {
            unit->producer = string_of(entry, DW_AT_producer);
            return true;
        }
    }
    return false;
}

/* Fills in the places of unit `number`, and adds its scopes after the first `scope_count`, as far as there is
 * room. `split_entry` and `split_ranges` are NULL unless it is split. Returns the new count, or DAMAGED. */
int64_t rs_dwarf_locate(struct rs_unit *unit, int64_t number, const struct rs_section *lines,
                        Dwarf_Die *split_entry, const struct rs_section *split_ranges,
                        struct rs_place *places, int64_t place_count, struct rs_scope *scopes,
                        int64_t scope_count, int64_t scope_room)
{
    struct search search = {.places = places,
                            .places_end = places + place_count,
                            .scopes = scopes,
                            .scope_count = scope_count,
                            .scope_room = scope_room,
                            .unit = number};
    uint64_t table_offset = number_of(&unit->entry, DW_AT_stmt_list);
    if (dwarf_getsrcfiles(&unit->entry, &search.files, NULL) || table_offset >= lines->size_bytes)
        return DAMAGED;

    /* Where units claim the same code, the linker kept that of the first. */
    struct covered covered = {.entry = &unit->entry};
    for (struct rs_place *place; (place = next_covered(&search, &covered));) {
        if (place->scope == NO_SCOPE || place->unit == number)
            *place = (struct rs_place){.address = place->address, .unit = number, .scope = NO_SCOPE};
    }
    if (split_entry) {
        search.split_ranges = split_ranges;
        search.split_ranges_offset = unit->ranges_offset;
        dwarf_lowpc(&unit->entry, &search.split_base);
    }
    find_scopes(&search, split_entry ? split_entry : &unit->entry, NO_SCOPE, 0);
    const uint8_t *section = lines->data;
    find_lines(&search, section + table_offset, section + lines->size_bytes);
    return search.is_damaged ? DAMAGED : search.scope_count;
}
