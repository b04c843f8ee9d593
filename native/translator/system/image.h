/* An ELF file to be run: a program, or its loader. */
#ifndef RS_IMAGE_H
#define RS_IMAGE_H

#include "translator.h"

#include <elf.h>

enum { RS_MOST_SEGMENTS = 256 };

typedef struct {
    int fd;
    Elf64_Ehdr header;
    Elf64_Phdr segments[RS_MOST_SEGMENTS];
    char loader[PATH_MAX];                         /* empty if it has none */
    uint64_t start, end, alignment, table_address; /* as it was linked */
    uint64_t bias;                                 /* once it is mapped */
    bool has_executable_stack;
} RsImage;

/* Negative unless it is a plain file that may be read and run, and gives no privileges. */
int rs_open_executable(const char *path);

/* Whether it is an x86-64 program that fits beside the translator. It is to be closed either way. */
bool rs_image_open(RsImage *image, const char *path);
void rs_image_close(RsImage *image);

/* At its own addresses, or else at `wish` if that is free, or else at the first room. */
void rs_image_map(RsImage *image, uint64_t wish);

#endif
