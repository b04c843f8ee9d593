/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-or-later */
/* The chunks of this process's append-only file, and the buffers in which they are put together. */
#ifndef RS_OUTPUT_H
#define RS_OUTPUT_H

#include "engine.h"

/* These numbers are part of the file format. */
typedef enum {
    RS_FALL = 0,
    RS_TAKEN = 1,
    RS_NOT_TAKEN = 2,
    RS_JUMP = 3,
    RS_INDIRECT_JUMP = 4,
    RS_CALL = 5,
    RS_INDIRECT_CALL = 6,
    RS_RETURN = 7,
    RS_SYSCALL = 8,
    RS_REPEAT = 9,  /* a `rep` instruction goes round again, and is not counted yet */
    RS_FAULT = 10,  /* the target instruction faulted */
    RS_ARRIVE = 11, /* the kernel sent the thread to the target; no block */
    RS_DEPART = 12, /* the kernel took the thread from the target; no block */
} RsExitKind;

typedef struct {
    uint8_t *bytes;
    size_t size, capacity;
} RsBuffer;

static inline void rs_put_number(RsBuffer *buffer, uint64_t value)
{
    buffer->bytes = rs_grow(buffer->bytes, &buffer->capacity, buffer->size + 10, 1);
    uint8_t *start = buffer->bytes, *end = start + buffer->size;
    for (; value >= 0x80; value >>= 7)
        *end++ = value | 0x80;
    *end++ = value;
    buffer->size = end - start;
}

void rs_put_raw(RsBuffer *buffer, const void *bytes, size_t size);
void rs_put_bytes(RsBuffer *buffer, const void *bytes, size_t size); /* after their size */
void rs_put_text(RsBuffer *buffer, const char *text);

/* Stands for the file that is being written. If files take turns, a definition may be written again. */
extern uint32_t rs_output_serial;

/* Queues the header of a new file, and forgets what the last one had: after a fork, the parent's. */
void rs_output_begin(void);

/* Queues `payload` as a chunk, and empties it. */
void rs_output_chunk(const char tag[4], RsBuffer *payload);

/* Gives what is queued to rs_file_append. */
void rs_output_flush(void);

/* A chunk of one number, written at once. */
void rs_output_event(const char tag[4], uint64_t value);

/* Whether this file still lacks a definition. `written_to` remembers that it now has it. */
bool rs_output_lacks(uint32_t *written_to);

#endif
