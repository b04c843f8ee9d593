/* SPDX-License-Identifier: GPL-2.0-or-later */
/* This process's append-only file, and the buffers in which its chunks are put together. */
#ifndef RS_OUTPUT_H
#define RS_OUTPUT_H

#include "recorder.h"

typedef struct {
    UChar *bytes;
    SizeT size, capacity;
} RsBuffer;

void rs_put_number(RsBuffer *buffer, ULong value);
void rs_put_raw(RsBuffer *buffer, const void *bytes, SizeT size);
void rs_put_bytes(RsBuffer *buffer, const void *bytes, SizeT size); /* after their size */
void rs_put_text(RsBuffer *buffer, const HChar *text);

/* Starts a new file; after a fork, in place of the parent's. */
void rs_output_init(void);

/* Queues `payload` as a chunk, and empties it. */
void rs_output_chunk(const HChar tag[4], RsBuffer *payload);

/* Appends the queued chunks. If that fails the program runs on, and nothing more is written. */
void rs_output_flush(void);

/* A chunk of one number, written at once. */
void rs_output_event(const HChar tag[4], ULong value);

/* Whether this file still lacks a definition. `written_to` remembers that it now has it. */
Bool rs_output_lacks(UInt *written_to);

#endif
