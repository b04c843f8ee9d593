/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-or-later */
/* For engines that have a C library, but share their process with the program. */
#ifndef RS_HOSTED_H
#define RS_HOSTED_H

#include "host.h"

#define RS_PAGE_START(address) ((uint64_t)(address) & -(uint64_t)RS_PAGE_BYTES)
#define RS_PAGE_END(address) RS_ROUND_UP(address, RS_PAGE_BYTES)
#define RS_LENGTH(array) (sizeof(array) / sizeof *(array))

/* Ends the process with status 125. The reason goes on from "The program". */
_Noreturn void rs_stop(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The engine defines this, for rs_stop. */
void rs_note_stop(const char *reason);

/* Zeroed memory that takes room only where it is written. */
void *rs_reserve(size_t size_bytes);

static inline bool rs_is_error(int64_t result)
{
    return result < 0 && result > -RS_PAGE_BYTES;
}

#endif
