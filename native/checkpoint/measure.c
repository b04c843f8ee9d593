/* SPDX-License-Identifier: Apache-2.0 */
#include "measure.h"

#include "system.h"

#include <linux/perf_event.h>
#include <linux/time.h>
#include <stdint.h>

enum { RS_COUNTERS = 4 };

static const struct {
    uint64_t event;
    const char *field;
} counters[RS_COUNTERS] = {
    {PERF_COUNT_HW_CPU_CYCLES, ", \"cycles\": "},
    {PERF_COUNT_HW_INSTRUCTIONS, ", \"instructions\": "},
    {PERF_COUNT_HW_BRANCH_MISSES, ", \"branch_misses\": "},
    {PERF_COUNT_HW_CACHE_MISSES, ", \"cache_misses\": "},
};

static long descriptors[RS_COUNTERS]; /* negative for one that cannot be read */
static uint64_t counts[RS_COUNTERS], nanoseconds;

/* A pinned counter is never shared with others in turns. It counts all the time, or cannot be read. */
void rs_measure_prepare(bool without_counters)
{
    static struct perf_event_attr event = {.type = PERF_TYPE_HARDWARE,
                                           .size = PERF_ATTR_SIZE_VER0,
                                           .pinned = 1,
                                           .exclude_kernel = 1,
                                           .exclude_hv = 1};
    for (int i = 0; i < RS_COUNTERS; i++) {
        event.config = counters[i].event;
        descriptors[i] = without_counters ? -1 : RS_SYSCALL(perf_event_open, &event, 0, -1, -1, 0);
    }
}

/* Both turn 0 into a first reading, and that into the difference. */
static void read_counters(void)
{
    for (int i = 0; i < RS_COUNTERS; i++) {
        uint64_t count = 0;
        if (descriptors[i] >= 0 && RS_SYSCALL(read, descriptors[i], &count, sizeof count) != sizeof count)
            descriptors[i] = -1;
        counts[i] = count - counts[i];
    }
}

static void read_clock(void)
{
    struct __kernel_timespec now = {0, 0};
    RS_SYSCALL(clock_gettime, CLOCK_THREAD_CPUTIME_ID, &now);
    nanoseconds = now.tv_sec * 1000000000ULL + now.tv_nsec - nanoseconds;
}

void rs_measure_start(void)
{
    read_counters();
    read_clock();
}

void rs_measure_stop(void)
{
    read_clock();
    read_counters();
}

static void print_field(const char *name, uint64_t value)
{
    char digits[21], *first = digits + sizeof digits;
    *--first = 0;
    do
        *--first = '0' + value % 10;
    while (value /= 10);
    rs_print(1, name);
    rs_print(1, first);
}

void rs_measure_print(void)
{
    print_field("{\"nanoseconds\": ", nanoseconds);
    for (int i = 0; i < RS_COUNTERS; i++) {
        if (descriptors[i] >= 0)
            print_field(counters[i].field, counts[i]);
    }
    rs_print(1, "}\n");
}
