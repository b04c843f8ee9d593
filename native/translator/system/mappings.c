#include "mappings.h"

#include "descriptors.h"
#include "layout.h"

#include <sys/mman.h>

enum { RECENT_FILES = 16 };

static RsMapping *mappings; /* in order */
static size_t count, capacity;

/* The first that ends after the address. */
static size_t first_after(uint64_t address)
{
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (mappings[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static RsMapping *find(uint64_t address)
{
    static size_t latest;
    if (latest >= count || address < mappings[latest].start || address >= mappings[latest].end)
        latest = first_after(address);
    return latest < count && mappings[latest].start <= address ? &mappings[latest] : NULL;
}

const RsMapping *rs_mapping_at(uint64_t address)
{
    return find(address);
}

RsLocation rs_locate(uint64_t address)
{
    const RsMapping *mapping = find(address);
    RsMappedFile *file = mapping ? mapping->file : NULL;
    if (!file)
        return (RsLocation){NULL, address};
    if (!file->module)
        file->module = rs_module_of(file->path, file->inode);
    return (RsLocation){file->module,
                        rs_elf_address(&file->module->elf, mapping->offset + address - mapping->start)};
}

RsExecutable rs_executable_from(uint64_t address)
{
    RsMapping *first = find(address);
    if (!first || !(first->protection & PROT_EXEC))
        return (RsExecutable){address, address};
    first->is_translated = first->is_fixed;
    const RsMapping *next = first + 1;
    bool goes_on = next < mappings + count && next->start == first->end && next->protection & PROT_EXEC;
    return (RsExecutable){goes_on ? next->end : first->end, first->is_fixed ? first->end : address};
}

bool rs_mappings_are_free(uint64_t start, uint64_t end)
{
    size_t at = first_after(start);
    return at == count || mappings[at].start >= end;
}

bool rs_mappings_are_translated(uint64_t start, uint64_t end)
{
    for (size_t at = first_after(start); at < count && mappings[at].start < end; at++) {
        if (mappings[at].is_translated)
            return true;
    }
    return false;
}

void rs_mappings_forget_translations(void)
{
    for (size_t at = 0; at < count; at++)
        mappings[at].is_translated = false;
}

uint64_t rs_mappings_find_room(uint64_t size_bytes)
{
    uint64_t start = RS_FIRST_MAPPING;
    for (size_t at = first_after(start); at < count && mappings[at].start < start + size_bytes; at++)
        start = mappings[at].end;
    return start;
}

static void insert(size_t at, RsMapping mapping)
{
    mappings = rs_grow(mappings, &capacity, count + 1, sizeof *mappings);
    memmove(&mappings[at + 1], &mappings[at], (count++ - at) * sizeof *mappings);
    mappings[at] = mapping;
}

static void erase(size_t first, size_t end)
{
    if (first == end)
        return;
    memmove(&mappings[first], &mappings[end], (count - end) * sizeof *mappings);
    count -= end - first;
}

/* Returns the first mapping that starts at the address or later. */
static size_t split_at(uint64_t address)
{
    size_t at = first_after(address);
    if (at == count || mappings[at].start >= address)
        return at;
    RsMapping rest = mappings[at];
    rest.offset += address - rest.start;
    rest.start = mappings[at].end = address;
    insert(at + 1, rest);
    return at + 1;
}

/* Keeps the list short for a program that maps memory piece by piece. */
static void join_with_previous(size_t at)
{
    if (!at || at >= count)
        return;
    RsMapping *previous = &mappings[at - 1], *next = &mappings[at];
    if (previous->end == next->start && !previous->file && !next->file &&
        previous->protection == next->protection) {
        previous->end = next->end;
        erase(at, at + 1);
    }
}

void rs_mappings_remove(uint64_t start, uint64_t end)
{
    size_t first = split_at(start);
    erase(first, split_at(end));
}

void rs_mappings_add(RsMapping mapping)
{
    rs_mappings_remove(mapping.start, mapping.end);
    size_t at = first_after(mapping.start);
    insert(at, mapping);
    join_with_previous(at + 1);
    join_with_previous(at);
}

void rs_mappings_set_aside(uint64_t start, uint64_t end, int protection)
{
    rs_mappings_add((RsMapping){.start = start, .end = end, .protection = protection});
}

void rs_mappings_protect(uint64_t start, uint64_t end, int protection)
{
    size_t first = split_at(start), last = split_at(end);
    for (size_t at = first; at < last; at++) {
        mappings[at].protection = protection;
        mappings[at].is_fixed &= !(protection & PROT_WRITE);
    }
    for (size_t at = last + 1; at-- > first;)
        join_with_previous(at);
}

RsMappedFile *rs_mapped_file(int fd)
{
    static RsMappedFile *recent[RECENT_FILES];
    struct stat status;
    char path[PATH_MAX];
    if (RS_KERNEL(fstat, fd, &status) != 0 || (status.st_mode & RS_FILE_TYPE) != RS_REGULAR_FILE ||
        !rs_path_of(fd, path))
        return NULL;
    RsMappedFile **file = &recent[status.st_ino % RECENT_FILES];
    if (!*file || (*file)->inode != status.st_ino || !rs_equals((*file)->path, path)) {
        *file = rs_alloc_for_good(sizeof **file);
        **file = (RsMappedFile){.path = rs_copy_text(path), .inode = status.st_ino};
    }
    /* A program may write a new library over an old one, and load it again. */
    rs_modules_epoch++;
    (*file)->module = NULL;
    return *file;
}
