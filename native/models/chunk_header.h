/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-or-later */
/* What precedes each chunk of a recording, and of a loop trace. */
#ifndef RS_CHUNK_HEADER_H
#define RS_CHUNK_HEADER_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    char tag[4];
    uint32_t payload_bytes, payload_crc, header_crc;
} RsChunkHeader;

/* As in zlib and gzip. */
static inline uint32_t rs_crc32(const void *data, size_t size)
{
    static uint32_t table[256];
    if (!table[255]) {
        for (uint32_t i = 0; i < 256; i++) {
            uint32_t value = i;
            for (int bit = 0; bit < 8; bit++)
                value = (value >> 1) ^ (value & 1 ? 0xedb88320 : 0);
            table[i] = value;
        }
    }
    const uint8_t *bytes = data;
    uint32_t crc = UINT32_MAX;
    for (size_t i = 0; i < size; i++)
        crc = (crc >> 8) ^ table[(crc ^ bytes[i]) & 0xff];
    return ~crc;
}

static inline RsChunkHeader rs_chunk_header(const char tag[4], const void *payload, size_t size)
{
    RsChunkHeader header = {{tag[0], tag[1], tag[2], tag[3]}, size, rs_crc32(payload, size), 0};
    header.header_crc = rs_crc32(&header, offsetof(RsChunkHeader, header_crc));
    return header;
}

#endif
