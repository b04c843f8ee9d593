/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The records of a window's state, which runshape/simulation/checkpoints/state.py reads.
 * Each is four words (its kind, two values and a size), and then so many bytes. */
#ifndef RS_RECORDS_H
#define RS_RECORDS_H

#include "output.h"
#include "recorder.h"

typedef enum {
    RS_OPENING = 1, /* the stack's lowest and highest address; RsRegisters */
    RS_PAGE,        /* its address; what it held when it was first touched */
    RS_CALL_RESULT, /* the instruction's address, and its position; rax, rcx, r11, fs, gs */
    RS_CALL_WRITE,  /* an address, and the number from 1 of the system call that changed it; the bytes */
    RS_ANSWER,      /* the instruction's address; rax, rbx, rcx, rdx, or the word that VEX got for it */
    RS_ENDING,      /* what follows replaces any earlier ending, which was an exec that failed */
    RS_STOP,        /* a position, and whether the thread's last system call is there; RsRegisters */
    RS_USED_PAGE,   /* its address, and a bit for each line that was loaded or stored */
    RS_FINAL_PAGE,  /* its address, and a bit for each stored line that is as at every stop; the page */
    RS_OTHER_THREAD,
    RS_SIGNAL /* its number, or 0 for the return from a handler */
} RsRecordKind;

typedef struct {
    UChar fxsave[512], vectors[16][32];
    ULong general[16], flags, rip, fs, gs;
} RsRegisters;

enum { RS_RAX = 0, RS_RCX = 1, RS_R11 = 11 };

typedef struct {
    ULong window;
    RsBuffer bytes;
} RsRecords;

void rs_record(RsRecords *records, RsRecordKind kind, ULong first, ULong second, const void *bytes,
               SizeT size);
void rs_records_flush(RsRecords *records);

RsRegisters rs_registers_of(ThreadId tid);

#endif
