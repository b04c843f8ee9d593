/* Runs a unit's line table, one sequence of rows at a time.
 *
 * libdw sorts all sequences together. That mixes the rows of live code with those of functions that the
 * linker dropped, or folded into an identical one. */
#include "search.h"
#include <dwarf.h>
#include <string.h>

struct reader {
    const uint8_t *at, *end;
    bool is_cut;
};

struct row {
    uint64_t address, file;
    uint32_t line, column, discriminator;
    bool ends_prologue;
};

struct machine {
    struct row row, first, previous;
    uint64_t unchanged_since; /* the address of the first row like `previous` */
    uint32_t opening_line;    /* of the first row at the address of `previous` */
    bool opens_with_body;     /* whether that row ends a prologue */
    bool is_in_sequence;
};

static const uint8_t *take(struct reader *reader, uint64_t size_bytes)
{
    if (size_bytes > (uint64_t)(reader->end - reader->at)) {
        reader->is_cut = true;
        reader->at = reader->end;
        return NULL;
    }
    reader->at += size_bytes;
    return reader->at - size_bytes;
}

static uint64_t fixed(struct reader *reader, size_t size_bytes)
{
    uint64_t value = 0;
    const uint8_t *bytes = take(reader, size_bytes);
    if (bytes)
        memcpy(&value, bytes, size_bytes);
    return value;
}

static uint64_t leb128(struct reader *reader, bool is_signed)
{
    uint64_t value = 0, byte, shift = 0;
    do {
        byte = fixed(reader, 1);
        value |= shift < 64 ? (byte & 0x7f) << shift : 0;
        shift += 7;
    } while (byte & 0x80);
    return is_signed && (byte & 0x40) && shift < 64 ? value | UINT64_MAX << shift : value;
}

/* Of two sequences for the same code, a function's own is the one that starts soonest after its first line.
 */
static bool is_better_sequence(const struct search *search, const struct rs_place *place, uint32_t first_line)
{
    int64_t scope = place->scope;
    if (scope == NO_SCOPE || scope >= search->scope_room)
        return false;
    while (search->scopes[scope].parent != NO_SCOPE)
        scope = search->scopes[scope].parent;
    int64_t start = search->scopes[scope].line;
    return (uint32_t)(first_line - start) <= (uint32_t)(place->sequence_line - start);
}

/* A new row ends the one before it. */
static void add_row(struct search *search, struct machine *machine)
{
    const struct row *ended = &machine->previous;
    const struct row *row = &machine->row;
    bool is_repeat = machine->is_in_sequence && row->file == ended->file && row->line == ended->line &&
                     row->column == ended->column && row->discriminator == ended->discriminator;
    bool is_new_address = !machine->is_in_sequence || row->address != ended->address;
    if (!machine->is_in_sequence) {
        machine->first = machine->row;
        machine->is_in_sequence = true;
    } else if (!is_dropped(machine->first.address) && ended->address < machine->row.address) {
        struct rs_place *place = first_place_from(search, ended->address);
        for (; place < search->places_end && place->address < machine->row.address; place++) {
            if (place->unit != search->unit)
                continue;
            if (place->row_address && !is_better_sequence(search, place, machine->first.line))
                continue;
            place->line = ended->line;
            place->discriminator = ended->discriminator;
            place->row_address = machine->unchanged_since;
            place->opening_line = place->address == ended->address ? machine->opening_line : ended->line;
            place->ends_prologue = machine->opens_with_body;
            place->sequence_line = machine->first.line;
            place->file = dwarf_filesrc(search->files, ended->file, NULL, NULL);
        }
    }
    machine->unchanged_since = is_repeat ? machine->unchanged_since : row->address;
    if (is_new_address) {
        machine->opening_line = row->line;
        machine->opens_with_body = row->ends_prologue;
    }
    machine->previous = machine->row;
    machine->row.discriminator = 0;
    machine->row.ends_prologue = false;
}

static const struct machine START = {.row = {.file = 1, .line = 1}};

static void run_extended(struct search *search, struct machine *machine, struct reader *reader)
{
    uint64_t size_bytes = leb128(reader, false);
    const uint8_t *bytes = take(reader, size_bytes);
    if (!bytes)
        return;
    struct reader operation = {bytes, bytes + size_bytes, false};
    switch (fixed(&operation, 1)) {
    case DW_LNE_end_sequence:
        add_row(search, machine);
        *machine = START;
        break;
    case DW_LNE_set_address:
        machine->row.address = fixed(&operation, 8);
        break;
    case DW_LNE_set_discriminator:
        machine->row.discriminator = leb128(&operation, false);
        break;
    }
}

void find_lines(struct search *search, const uint8_t *table, const uint8_t *section_end)
{
    struct reader reader = {table, section_end, false};
    uint64_t length = fixed(&reader, 4);
    size_t offset_bytes = length == UINT32_MAX ? 8 : 4;
    length = offset_bytes == 8 ? fixed(&reader, 8) : length;
    if (length > (uint64_t)(reader.end - reader.at)) {
        search->is_damaged = true;
        return;
    }
    reader.end = reader.at + length;
    uint64_t version = fixed(&reader, 2);
    take(&reader, version >= 5 ? 2 : 0); /* the sizes of an address and a segment */
    uint64_t header_bytes = fixed(&reader, offset_bytes);
    struct reader header = reader;
    take(&reader, header_bytes);
    uint64_t step_bytes = fixed(&header, 1);
    take(&header, version >= 4 ? 2 : 1); /* operations per instruction, and whether rows are statements */
    int line_base = (int8_t)fixed(&header, 1), line_range = fixed(&header, 1);
    int first_special = fixed(&header, 1);
    const uint8_t *operand_counts = take(&header, first_special - 1);
    if (header.is_cut || !line_range) {
        search->is_damaged = true;
        return;
    }

    struct machine machine = START;
    while (reader.at < reader.end) {
        int opcode = fixed(&reader, 1);
        if (opcode >= first_special) {
            machine.row.address += step_bytes * ((opcode - first_special) / line_range);
            machine.row.line += line_base + (opcode - first_special) % line_range;
            add_row(search, &machine);
            continue;
        }
        switch (opcode) {
        case 0:
            run_extended(search, &machine, &reader);
            break;
        case DW_LNS_copy:
            add_row(search, &machine);
            break;
        case DW_LNS_advance_pc:
            machine.row.address += step_bytes * leb128(&reader, false);
            break;
        case DW_LNS_advance_line:
            machine.row.line += leb128(&reader, true);
            break;
        case DW_LNS_set_file:
            machine.row.file = leb128(&reader, false);
            break;
        case DW_LNS_set_column:
            machine.row.column = leb128(&reader, false);
            break;
        case DW_LNS_set_prologue_end:
            machine.row.ends_prologue = true;
            break;
        case DW_LNS_const_add_pc:
            machine.row.address += step_bytes * ((255 - first_special) / line_range);
            break;
        case DW_LNS_fixed_advance_pc:
            machine.row.address += fixed(&reader, 2);
            break;
        default:
            for (int i = 0; i < operand_counts[opcode - 1]; i++)
                leb128(&reader, false);
        }
    }
    search->is_damaged |= reader.is_cut;
}
