/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "chance_replay.h"

#include "chance.h"
#include "recorder.h"

#include "pub_tool_libcfile.h"

enum { MONOTONIC = 1, MONOTONIC_RAW = 4, MONOTONIC_COARSE = 6, BOOTTIME = 7 };

typedef struct {
    UChar *bytes;
    ULong size, used;
    Long shift_seconds;
} Sequence;

static Sequence sequences[RS_CHANCE_KINDS];

void rs_chance_replay(const HChar *path)
{
    Int fd = VG_(fd_open)(path, VKI_O_RDONLY, 0);
    for (Sequence *each = sequences; each < sequences + RS_CHANCE_KINDS; each++) {
        if (each->bytes)
            rs_free(each->bytes);
        *each = (Sequence){0};
        if (fd >= 0 && VG_(read)(fd, &each->size, sizeof each->size) == sizeof each->size) {
            each->bytes = rs_alloc(each->size, 1);
            VG_(read)(fd, each->bytes, each->size);
        }
    }
    if (fd >= 0)
        VG_(close)(fd);
}

static Bool counts_from_boot(RsChance kind)
{
    Int clock = (Int)kind - RS_FIRST_CLOCK;
    return clock == MONOTONIC || clock == MONOTONIC_RAW || clock == MONOTONIC_COARSE || clock == BOOTTIME;
}

/* Clocks that count from boot are moved to the present by whole seconds, since programs sleep until their
 * readings. Calendar time is not, since programs take their seeds from it. */
void rs_chance_pass(RsChance kind, void *bytes, SizeT size)
{
    Sequence *sequence = &sequences[kind];
    size = VG_MIN(size, sequence->size - sequence->used);
    if (!size)
        return;
    const UChar *noted = sequence->bytes + sequence->used;
    struct vki_timespec *reading = counts_from_boot(kind) ? bytes : NULL;
    if (reading && !sequence->used)
        sequence->shift_seconds = reading->tv_sec - ((const struct vki_timespec *)noted)->tv_sec;
    VG_(memcpy)(bytes, noted, size);
    if (reading)
        reading->tv_sec += sequence->shift_seconds;
    sequence->used += size;
}
