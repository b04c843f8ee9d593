/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "mappings.h"

typedef struct {
    uint64_t start, end, offset, inode;
    const char *path;
    RsModule *module; /* once code has run there */
} Mapping;

uint64_t rs_guest_base;

static Mapping *mappings;
static size_t count, capacity;
static bool are_known;

void rs_mappings_have_changed(void)
{
    are_known = false;
    rs_modules_epoch++;
}

void rs_read_file(const char *path, RsBuffer *text)
{
    int fd = rs_open(path, O_RDONLY, 0);
    text->size = 0;
    for (int64_t got = 1; got > 0 || got == -EINTR; text->size += RS_MAX(got, 0)) {
        text->bytes = rs_grow(text->bytes, &text->capacity, text->size + RS_PAGE_BYTES, 1);
        got = RS_KERNEL(read, fd, text->bytes + text->size, RS_PAGE_BYTES);
    }
    text->bytes[text->size] = '\0';
    RS_KERNEL(close, fd);
}

/* The host never runs the guest's code, so that is not mapped as executable. */
static void read_mappings(void)
{
    static RsBuffer text;
    rs_read_file("/proc/self/maps", &text);
    count = 0;
    for (char *line = (char *)text.bytes, *end; (end = strchr(line, '\n')); line = end + 1) {
        Mapping found = {0};
        *end = '\0';
        found.path = strchr(line, '/');
        if (found.path && sscanf(line, "%lx-%lx %*s %lx %*s %lu", &found.start, &found.end, &found.offset,
                                 &found.inode) == 4) {
            mappings = rs_grow(mappings, &capacity, count + 1, sizeof found);
            mappings[count++] = found;
        }
    }
    are_known = true;
}

static int compare_with(const void *address, const void *element)
{
    const Mapping *mapping = element;
    return (*(const uint64_t *)address >= mapping->end) - (*(const uint64_t *)address < mapping->start);
}

RsLocation rs_locate(uint64_t address)
{
    if (!are_known)
        read_mappings();
    uint64_t in_host = address + rs_guest_base;
    Mapping *mapping = bsearch(&in_host, mappings, count, sizeof *mappings, compare_with);
    if (!mapping)
        return (RsLocation){NULL, address};
    if (!mapping->module)
        mapping->module = rs_module_of(mapping->path, mapping->inode);
    uint64_t offset = mapping->offset + in_host - mapping->start;
    return (RsLocation){mapping->module, rs_elf_address(&mapping->module->elf, offset)};
}
