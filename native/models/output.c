/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-or-later */
#include "output.h"

#include "chunk_header.h"

enum { FORMAT_VERSION = 1 };

uint32_t rs_output_serial;

static uint32_t files_begun;
static RsBuffer queued;

void rs_put_raw(RsBuffer *buffer, const void *bytes, size_t size)
{
    if (!size)
        return;
    buffer->bytes = rs_grow(buffer->bytes, &buffer->capacity, buffer->size + size, 1);
    memcpy(buffer->bytes + buffer->size, bytes, size);
    buffer->size += size;
}

void rs_put_bytes(RsBuffer *buffer, const void *bytes, size_t size)
{
    rs_put_number(buffer, size);
    rs_put_raw(buffer, bytes, size);
}

void rs_put_text(RsBuffer *buffer, const char *text)
{
    size_t size = 0;
    while (text[size])
        size++;
    rs_put_bytes(buffer, text, size);
}

void rs_output_begin(void)
{
    uint32_t version = FORMAT_VERSION;
    rs_output_serial = ++files_begun;
    queued.size = 0;
    rs_put_raw(&queued, "\x89RUNREC\n", 8);
    rs_put_raw(&queued, &version, sizeof version);
}

void rs_output_chunk(const char tag[4], RsBuffer *payload)
{
    RsChunkHeader header = rs_chunk_header(tag, payload->bytes, payload->size);
    rs_put_raw(&queued, &header, sizeof header);
    rs_put_raw(&queued, payload->bytes, payload->size);
    payload->size = 0;
}

void rs_output_flush(void)
{
    rs_file_append(queued.bytes, queued.size);
    queued.size = 0;
}

void rs_output_event(const char tag[4], uint64_t value)
{
    static RsBuffer payload;
    rs_put_number(&payload, value);
    rs_output_chunk(tag, &payload);
    rs_output_flush();
}

bool rs_output_lacks(uint32_t *written_to)
{
    bool lacks = *written_to != rs_output_serial;
    *written_to = rs_output_serial;
    return lacks;
}
