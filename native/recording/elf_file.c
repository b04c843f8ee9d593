/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-or-later */
#include "elf_file.h"

#include <elf.h>

enum { MAX_TABLE_BYTES = 1 << 30 };

/* A part of the file with a NUL after it, or NULL. */
static void *read_part(int fd, uint64_t offset, uint64_t size)
{
    if (size > MAX_TABLE_BYTES || (int64_t)size > RS_KERNEL(lseek, fd, 0, SEEK_END))
        return NULL;
    void *part = rs_alloc(size + 1, 1);
    if (RS_KERNEL(pread64, fd, part, size, offset) == (int64_t)size)
        return part;
    rs_free(part);
    return NULL;
}

static int open_elf(const char *path, Elf64_Ehdr *header)
{
    int fd = rs_open(path, O_RDONLY | O_NONBLOCK, 0);
    if (fd < 0)
        return -1;
    if (RS_KERNEL(read, fd, header, sizeof *header) == sizeof *header &&
        memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 && header->e_ident[EI_CLASS] == ELFCLASS64)
        return fd;
    RS_KERNEL(close, fd);
    return -1;
}

static void add_function(RsElf *elf, uint64_t address, uint64_t size_bytes, const char *symbol)
{
    elf->functions =
        rs_grow(elf->functions, &elf->function_capacity, elf->function_count + 1, sizeof(RsFunction));
    elf->functions[elf->function_count++] =
        (RsFunction){.address = address, .size_bytes = size_bytes, .symbol = symbol};
}

static void read_build_id(RsElf *elf, const uint8_t *notes, uint64_t size, uint64_t alignment)
{
    for (uint64_t at = 0; at + sizeof(Elf64_Nhdr) <= size;) {
        const Elf64_Nhdr *note = (const Elf64_Nhdr *)(notes + at);
        uint64_t value = RS_ROUND_UP(at + sizeof *note + note->n_namesz, alignment);
        at = RS_ROUND_UP(value + note->n_descsz, alignment);
        if (at <= size && note->n_type == NT_GNU_BUILD_ID && note->n_descsz <= sizeof elf->build_id &&
            rs_equals((const char *)(note + 1), "GNU")) {
            elf->build_id_bytes = note->n_descsz;
            memcpy(elf->build_id, notes + value, note->n_descsz);
        }
    }
}

/* .eh_frame_hdr lists where functions start, even in a stripped file. Linkers write one encoding of it:
 * three words of header, then pairs of 32-bit offsets from the table itself. */
static void read_unwind_table(RsElf *elf, const int *words, uint64_t size, uint64_t address)
{
    if (size < 12 || memcmp(words, "\x01\x1b\x03\x3b", 4) != 0)
        return;
    for (uint64_t i = 0; i < (uint32_t)words[2] && 12 + 8 * (i + 1) <= size; i++)
        add_function(elf, address + words[3 + 2 * i], 0, "");
}

static void read_segments(RsElf *elf, int fd, const Elf64_Ehdr *header)
{
    Elf64_Phdr *table = read_part(fd, header->e_phoff, header->e_phnum * sizeof *table);
    if (!table)
        return;
    elf->segments = rs_alloc(header->e_phnum, sizeof(RsSegment));
    for (const Elf64_Phdr *entry = table; entry < table + header->e_phnum; entry++) {
        if (entry->p_type == PT_LOAD)
            elf->segments[elf->segment_count++] =
                (RsSegment){entry->p_offset, entry->p_filesz, entry->p_vaddr};
        if (entry->p_type != PT_NOTE && entry->p_type != PT_GNU_EH_FRAME)
            continue;
        void *part = read_part(fd, entry->p_offset, entry->p_filesz);
        if (part && entry->p_type == PT_NOTE)
            read_build_id(elf, part, entry->p_filesz, entry->p_align == 8 ? 8 : 4);
        else if (part)
            read_unwind_table(elf, part, entry->p_filesz, entry->p_vaddr);
        rs_free(part);
    }
    rs_free(table);
}

static void read_symbols(RsElf *elf, int fd, const Elf64_Ehdr *header)
{
    Elf64_Shdr *sections = read_part(fd, header->e_shoff, header->e_shnum * sizeof *sections);
    for (uint32_t i = 0; sections && i < header->e_shnum; i++) {
        const Elf64_Shdr *table = &sections[i];
        if ((table->sh_type != SHT_SYMTAB && table->sh_type != SHT_DYNSYM) ||
            table->sh_link >= header->e_shnum)
            continue;
        const Elf64_Shdr *strings = &sections[table->sh_link];
        const char *names = read_part(fd, strings->sh_offset, strings->sh_size); /* kept for good */
        Elf64_Sym *symbols = read_part(fd, table->sh_offset, table->sh_size);
        for (uint64_t j = 0; names && symbols && j < table->sh_size / sizeof *symbols; j++) {
            const Elf64_Sym *symbol = &symbols[j];
            uint32_t type = ELF64_ST_TYPE(symbol->st_info);
            bool is_code =
                symbol->st_shndx < header->e_shnum && sections[symbol->st_shndx].sh_flags & SHF_EXECINSTR;
            /* Assembly often leaves its entry points without a type. */
            bool is_entry =
                type == STT_FUNC || (type == STT_NOTYPE && ELF64_ST_BIND(symbol->st_info) != STB_LOCAL);
            if (is_code && is_entry && symbol->st_name < strings->sh_size)
                add_function(elf, symbol->st_value, symbol->st_size, names + symbol->st_name);
        }
        rs_free(symbols);
    }
    rs_free(sections);
}

static void read_debug_file_symbols(RsElf *elf)
{
    char path[64 + 2 * sizeof elf->build_id];
    size_t size = snprintf(path, sizeof path, "/usr/lib/debug/.build-id/");
    for (uint32_t i = 0; i < elf->build_id_bytes; i++)
        size += snprintf(path + size, sizeof path - size, i ? "%02x" : "%02x/", elf->build_id[i]);
    snprintf(path + size, sizeof path - size, ".debug");
    Elf64_Ehdr header;
    int fd = open_elf(path, &header);
    if (fd >= 0) {
        read_symbols(elf, fd, &header);
        RS_KERNEL(close, fd);
    }
}

/* Lower is better: `malloc` before `__libc_malloc`, and any name before none. */
static size_t obscurity(const char *symbol)
{
    return *symbol ? 1000 * strspn(symbol, "_") + strlen(symbol) : ~0UL;
}

static int compare_functions(const void *left, const void *right)
{
    const RsFunction *a = left, *b = right;
    if (a->address != b->address)
        return a->address < b->address ? -1 : 1;
    size_t first = obscurity(a->symbol), second = obscurity(b->symbol);
    return first == second ? strcmp(b->symbol, a->symbol) : first > second ? -1 : 1;
}

void rs_elf_init(RsElf *elf, const char *path)
{
    Elf64_Ehdr header;
    int fd = open_elf(path, &header);
    if (fd < 0)
        return;
    read_segments(elf, fd, &header);
    read_symbols(elf, fd, &header);
    RS_KERNEL(close, fd);
    if (elf->build_id_bytes)
        read_debug_file_symbols(elf);
    if (elf->function_count)
        qsort(elf->functions, elf->function_count, sizeof(RsFunction), compare_functions);
}

uint64_t rs_elf_address(const RsElf *elf, uint64_t offset)
{
    for (size_t i = 0; i < elf->segment_count; i++) {
        const RsSegment *segment = &elf->segments[i];
        if (offset - segment->offset < segment->size_bytes)
            return segment->address + (offset - segment->offset);
    }
    return offset;
}

RsFunction *rs_elf_function(const RsElf *elf, uint64_t address)
{
    size_t low = 0, high = elf->function_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (elf->functions[middle].address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    RsFunction *found = low ? &elf->functions[low - 1] : NULL;
    return found && (!found->size_bytes || address - found->address < found->size_bytes) ? found : NULL;
}
