/* The program's address space: what is mapped where, and which of it has been translated. */
#ifndef RS_MAPPINGS_H
#define RS_MAPPINGS_H

#include "modules.h"
#include "translator.h"

typedef struct {
    const char *path;
    uint64_t inode;
    RsModule *module; /* once its code has run */
} RsMappedFile;

typedef struct {
    uint64_t start, end;
    RsMappedFile *file; /* or NULL */
    uint64_t offset;    /* in that */
    int protection;
    bool is_fixed; /* a private mapping of a file that has never been writable, so its code cannot change */
    bool is_translated; /* something relies on that */
} RsMapping;

typedef struct {
    uint64_t end, fixed_end;
} RsExecutable;

/* The one that holds the address, or NULL. Valid until the next change. */
const RsMapping *rs_mapping_at(uint64_t address);

/* How far code can be fetched from here, and how far it can be relied on from now on. */
RsExecutable rs_executable_from(uint64_t address);

bool rs_mappings_are_free(uint64_t start, uint64_t end);
bool rs_mappings_are_translated(uint64_t start, uint64_t end);
void rs_mappings_forget_translations(void);

/* The lowest free range, from RS_FIRST_MAPPING on. */
uint64_t rs_mappings_find_room(uint64_t size_bytes);

/* These take whole pages, and replace what was there. */
void rs_mappings_add(RsMapping mapping);
void rs_mappings_set_aside(uint64_t start, uint64_t end, int protection);
void rs_mappings_remove(uint64_t start, uint64_t end);
void rs_mappings_protect(uint64_t start, uint64_t end, int protection);

/* NULL if the descriptor is of no regular file. */
RsMappedFile *rs_mapped_file(int fd);

#endif
