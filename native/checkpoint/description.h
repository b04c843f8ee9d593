/* SPDX-License-Identifier: Apache-2.0 */
/* What makes this program one checkpoint. runshape/simulation/checkpoints/description.py writes it. */
#ifndef RS_DESCRIPTION_H
#define RS_DESCRIPTION_H

#include <stdint.h>

typedef struct {
    const void *rows;
    uint64_t count;
} RsTable;

typedef struct {
    uint64_t address, size_bytes;
} RsRange;

typedef struct {
    uint64_t address, size_bytes;
    const uint8_t *bytes;
} RsCopy;

/* As switch.S keeps them. `general` is in the order of the encoding: rax, rcx, rdx, rbx, rsp and so on. */
typedef struct {
    uint64_t general[16], flags, rip;
} RsRegisters;

/* This program's entry, and then each place at which a patch has counted down to zero. */
typedef enum { RS_ENTRY, RS_REGION_START, RS_REGION_END, RS_STOP } RsMark;

typedef struct {
    RsTable code; /* of RsCopy: they take this mark's patch out, and put the next one in */
    uint64_t countdown, resume_at;
} RsChange;

typedef struct {
    /* Patches use these. */
    uint64_t countdown, kept[3], replay_cursor;
    void (*on_zero)(void);

    uint8_t fxsave[512], first_vectors[16][32], last_vectors[16][32];
    RsRegisters first, last;
    uint64_t fs, gs;
    uint64_t loads_upper_halves, compares_upper_halves;
    uint64_t ignored_registers; /* a bit for each of `last.general` */
    uint64_t last_replay_cursor, memory_digest;

    RsTable mappings; /* of RsRange */
    RsTable pages;    /* the address of each that is used */
    RsTable contents; /* of RsCopy */
    RsTable touches;  /* see rs_touch_lines */
    RsTable compared; /* of RsRange */
    RsChange changes[RS_STOP];
} RsDescription;

#define RS_DESCRIPTION ((RsDescription *)0x2f000)

#endif
