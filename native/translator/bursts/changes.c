#include "changes.h"

#include "clock.h"
#include "process.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <unistd.h>

enum { RING_BYTES = 8 * RS_PAGE_BYTES, LONGEST_RECORD_BYTES = PATH_MAX + 128 };

typedef struct {
    struct perf_event_header header;
    uint32_t pid, thread;
    uint64_t start, size_bytes;
} Record;

/* One for each CPU, as events that children inherit need. */
static struct perf_event_mmap_page **rings;
static size_t ring_count;

bool rs_watch_changes(int pid, int epoll)
{
    int cpus = sysconf(_SC_NPROCESSORS_CONF);
    rings = rs_alloc(cpus, sizeof *rings);
    for (int cpu = 0; cpu < cpus; cpu++) {
        struct perf_event_attr event = {
            .config = PERF_COUNT_SW_DUMMY, .inherit = 1, .mmap = 1, .watermark = 1, .wakeup_watermark = 1};
        int fd = rs_open_event(&event, pid, cpu);
        if (fd < 0 && errno == ENODEV)
            continue; /* It is offline. */
        void *ring = mmap(NULL, RS_PAGE_BYTES + RING_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
        if (fd < 0 || ring == MAP_FAILED)
            return false;
        rings[ring_count++] = ring;
        epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &(struct epoll_event){.events = EPOLLIN | EPOLLET});
    }
    return true;
}

static void take_from(struct perf_event_mmap_page *ring)
{
    const uint8_t *bytes = (const uint8_t *)ring + RS_PAGE_BYTES;
    uint64_t head = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE), tail = ring->data_tail;
    bool may_have_lost_some = head - tail + LONGEST_RECORD_BYTES > RING_BYTES;
    if (may_have_lost_some)
        rs_code_has_changed(RS_ANY_PID, 0, UINT64_MAX);
    for (Record record; tail < head; tail += record.header.size) {
        for (size_t i = 0; i < sizeof record; i++)
            ((uint8_t *)&record)[i] = bytes[(tail + i) % RING_BYTES];
        if (record.header.type == PERF_RECORD_MMAP)
            rs_code_has_changed(record.pid, record.start, record.size_bytes);
        else if (record.header.type == PERF_RECORD_LOST)
            rs_code_has_changed(RS_ANY_PID, 0, UINT64_MAX);
    }
    __atomic_store_n(&ring->data_tail, head, __ATOMIC_RELEASE);
}

void rs_take_changes(void)
{
    for (size_t i = 0; i < ring_count; i++)
        take_from(rings[i]);
}
