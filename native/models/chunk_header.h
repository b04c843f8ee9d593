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

enum { RS_CRC_STEP = 8 };

/* Entry [n][byte] is what that byte adds if n more follow it. */
static inline void rs_fill_crc_tables(uint32_t tables[RS_CRC_STEP][256])
{
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t value = byte;
        for (int bit = 0; bit < 8 * RS_CRC_STEP; bit++) {
            value = (value >> 1) ^ (value & 1 ? 0xedb88320 : 0);
            tables[bit / 8][byte] = value;
        }
    }
}

/* As in zlib and gzip. */
static inline uint32_t rs_crc32(const void *data, size_t size)
{
    static uint32_t tables[RS_CRC_STEP][256];
    if (!tables[RS_CRC_STEP - 1][255])
        rs_fill_crc_tables(tables);
    const uint8_t *bytes = data;
    uint32_t crc = UINT32_MAX;
    for (; size >= RS_CRC_STEP; size -= RS_CRC_STEP, bytes += RS_CRC_STEP) {
        uint64_t earlier = crc;
        crc = 0;
        for (int i = 0; i < RS_CRC_STEP; i++)
            crc ^= tables[RS_CRC_STEP - 1 - i][(bytes[i] ^ earlier >> 8 * i) & 0xff];
    }
    for (; size; size--)
        crc = (crc >> 8) ^ tables[0][(crc ^ *bytes++) & 0xff];
    return ~crc;
}

static inline RsChunkHeader rs_chunk_header(const char tag[4], const void *payload, size_t size)
{
    RsChunkHeader header = {{tag[0], tag[1], tag[2], tag[3]}, size, rs_crc32(payload, size), 0};
    header.header_crc = rs_crc32(&header, offsetof(RsChunkHeader, header_crc));
    return header;
}

#endif
