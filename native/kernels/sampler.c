/* Opens the kernel's sampling events and empties their ring buffers. */
#define _GNU_SOURCE
#include <errno.h>
#include <linux/perf_event.h>
#include <stdint.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* Samples `thread`, and whatever it starts later, while they run in user space on `cpu`. Thread 0 is the
 * caller, whose children are then sampled from their exec. The records go to the ring of the event
 * `ring_fd`, unless that is -1. `pmu` is the type of that CPU's counters on a hybrid processor, and else 0.
 * Returns a descriptor, or minus errno. */
int rs_sampler_open(int use_cycles, uint64_t pmu, uint64_t frequency_hz, int thread, int cpu, int ring_fd)
{
    struct perf_event_attr attr = {
        .size = sizeof attr,
        .type = use_cycles ? PERF_TYPE_HARDWARE : PERF_TYPE_SOFTWARE,
        .config = use_cycles ? pmu << 32 | PERF_COUNT_HW_CPU_CYCLES : PERF_COUNT_SW_CPU_CLOCK,
        .freq = 1,
        .sample_freq = frequency_hz,
        .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
        .sample_id_all = 1,
        .disabled = 1,
        .enable_on_exec = thread == 0,
        .inherit = 1,
        .exclude_kernel = 1,
        .exclude_hv = 1,
        .mmap = 1,
        .mmap2 = 1,
        .comm = 1,
        .task = 1,
        /* Records from different CPUs are put in order by their times. */
        .use_clockid = 1,
        .clockid = CLOCK_MONOTONIC,
    };
    int fd = (int)syscall(SYS_perf_event_open, &attr, thread, cpu, -1, PERF_FLAG_FD_CLOEXEC);
    if (fd < 0)
        return -errno;
    if (ring_fd >= 0 && ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring_fd) < 0) {
        int error = errno;
        close(fd);
        return -error;
    }
    return fd;
}

int rs_sampler_enable(int fd)
{
    return ioctl(fd, PERF_EVENT_IOC_ENABLE, 0) < 0 ? -errno : 0;
}

/* Moves all waiting records to `out`, which is as large as the ring. Returns their size in bytes. */
int64_t rs_sampler_drain(struct perf_event_mmap_page *page, uint8_t *out)
{
    const uint8_t *ring = (const uint8_t *)page + page->data_offset;
    uint64_t head = __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE);
    uint64_t size = head - page->data_tail, start = page->data_tail % page->data_size;
    uint64_t before_wrap = size < page->data_size - start ? size : page->data_size - start;
    memcpy(out, ring + start, before_wrap);
    memcpy(out + before_wrap, ring, size - before_wrap);
    __atomic_store_n(&page->data_tail, head, __ATOMIC_RELEASE);
    return (int64_t)size;
}

/* Writes where each whole record starts into `starts`, which has room for size / 8. Returns their number. */
int64_t rs_sampler_split(const uint8_t *records, int64_t size, int64_t *starts)
{
    struct perf_event_header header;
    int64_t count = 0;
    for (int64_t at = 0; at + (int64_t)sizeof header <= size; at += header.size) {
        memcpy(&header, records + at, sizeof header);
        if (!header.size || header.size % 8 || at + header.size > size)
            break;
        starts[count++] = at;
    }
    return count;
}
