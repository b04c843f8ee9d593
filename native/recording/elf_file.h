/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-or-later */
/* The little of an ELF file that a recording must carry. It is read while the program runs,
 * because by the end the file may be gone, and because --from-function needs it then. */
#ifndef RS_ELF_FILE_H
#define RS_ELF_FILE_H

#include "host.h"

typedef struct {
    uint64_t address;
    uint64_t size_bytes; /* 0 if unknown */
    const char *symbol;  /* empty for a function that only the unwinding table knows */
    uint32_t id, written_to;
    bool is_judged, is_runtime; /* see waiting.h */
} RsFunction;

typedef struct {
    uint64_t offset, size_bytes;
    uint64_t address;
} RsSegment;

typedef struct {
    uint8_t build_id[64];
    uint32_t build_id_bytes;
    RsSegment *segments;
    size_t segment_count;
    RsFunction *functions; /* by address; among aliases, the best name last */
    size_t function_count, function_capacity;
} RsElf;

/* Fills a zeroed `elf` with what can be read; with nothing if the file is no ELF file. */
void rs_elf_init(RsElf *elf, const char *path);

/* The link-time address of a file offset; the offset itself if no segment holds it. */
uint64_t rs_elf_address(const RsElf *elf, uint64_t offset);

/* The function that holds `address`, or NULL. */
RsFunction *rs_elf_function(const RsElf *elf, uint64_t address);

#endif
