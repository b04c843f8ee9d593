#include "clock.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <math.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>
#include <x86intrin.h>

#define SECOND_NS 1e9
#define NEVER_NS (3600 * SECOND_NS)

/* Unless a frequency is given, bursts delay a thread by this share, and keep the tracer this busy. */
#define DELAY_SHARE 0.01
#define TRACER_SHARE 0.25
#define SHORTEST_PERIOD_NS 5e5

/* So that a short run has bursts too, they may take this much more, spread over about the first second. */
#define ALLOWANCE_NS 6e7

/* Costs are averaged over about this many bursts. */
#define COST_MEMORY 16

/* Beyond this many bursts the period grows with the time sampled, and the file only with its logarithm. */
#define AMPLE_BURSTS 10000

static uint32_t fixed_frequency_hz, timers, cores;
static uint64_t start_ns, start_cycles, fault_ns;
static double usual_stopping_ns, usual_logging_ns, usual_translating_ns, usual_progress_ns;
static double sampled_ns, balance_ns = ALLOWANCE_NS;

static uint64_t time_faults(void)
{
    enum { PAGES = 64, PAGE_BYTES = 4096 };
    volatile char *pages =
        mmap(NULL, PAGES * PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        return 0;
    uint64_t before_ns = rs_now_ns();
    for (int page = 0; page < PAGES; page++)
        pages[page * PAGE_BYTES] = 1;
    uint64_t each_ns = (rs_now_ns() - before_ns) / PAGES;
    munmap((void *)pages, PAGES * PAGE_BYTES);
    return each_ns;
}

uint64_t rs_fault_ns(void)
{
    return fault_ns;
}

void rs_clock_init(uint32_t frequency_hz)
{
    cpu_set_t allowed;
    fixed_frequency_hz = frequency_hz;
    cores = sched_getaffinity(0, sizeof allowed, &allowed) ? 1 : CPU_COUNT(&allowed);
    start_ns = rs_now_ns();
    start_cycles = __rdtsc();
    srand48(start_cycles);
    fault_ns = fmin(time_faults(), fmin(time_faults(), time_faults()));
}

uint64_t rs_now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * (uint64_t)SECOND_NS + now.tv_nsec;
}

uint64_t rs_cycles_in_ns(uint64_t cycles)
{
    return (double)cycles * (rs_now_ns() - start_ns) / (__rdtsc() - start_cycles);
}

uint32_t rs_cores(void)
{
    return cores;
}

void rs_clock_note_cost(RsCost cost)
{
    usual_stopping_ns += (cost.stopping_ns - usual_stopping_ns) / COST_MEMORY;
    usual_logging_ns += (cost.logging_ns - usual_logging_ns) / COST_MEMORY;
    usual_translating_ns += (cost.translating_ns - usual_translating_ns) / COST_MEMORY;
    usual_progress_ns += (cost.progress_ns - usual_progress_ns) / COST_MEMORY;
    balance_ns += DELAY_SHARE * cost.progress_ns - cost.stopping_ns - cost.logging_ns - cost.translating_ns;
}

/* Translating is paid from the balance while that lasts, since most programs are soon done with it. */
static double usual_period_ns(void)
{
    if (fixed_frequency_hz)
        return SECOND_NS / fixed_frequency_hz;
    double serving_ns = usual_stopping_ns + (balance_ns > 0 ? 0 : usual_translating_ns);
    double for_thread_ns =
        (serving_ns + usual_logging_ns) / (DELAY_SHARE + fmax(balance_ns, 0) / (SECOND_NS / 2));
    double for_tracer_ns = serving_ns * fmin(timers, cores) / TRACER_SHARE;
    double for_costs_ns = fmax(for_thread_ns, for_tracer_ns) - usual_progress_ns;
    return fmax(fmax(SHORTEST_PERIOD_NS, for_costs_ns), sampled_ns / AMPLE_BURSTS);
}

int rs_open_event(struct perf_event_attr *event, int thread, int cpu)
{
    event->size = sizeof *event;
    event->type = PERF_TYPE_SOFTWARE;
    event->exclude_kernel = event->exclude_hv = 1;
    return syscall(SYS_perf_event_open, event, thread, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

/* The first tick comes at random within a period, so that short threads get their share. */
void rs_timer_init(RsTimer *timer, int thread)
{
    timer->period_ns = usual_period_ns();
    timer->first_ns = 1 + drand48() * timer->period_ns;
    struct perf_event_attr faults = {.config = PERF_COUNT_SW_PAGE_FAULTS};
    struct perf_event_attr clock = {.config = PERF_COUNT_SW_CPU_CLOCK, .sample_period = timer->first_ns};
    timer->faults_fd = rs_open_event(&faults, thread, -1);
    timer->fd = rs_open_event(&clock, thread, -1);
    timers += timer->fd >= 0;
    fcntl(timer->fd, F_SETSIG, RS_TICK);
    fcntl(timer->fd, F_SETOWN_EX, &(struct f_owner_ex){F_OWNER_TID, thread});
    fcntl(timer->fd, F_SETFL, O_ASYNC);
}

void rs_timer_deinit(RsTimer *timer)
{
    timers -= timer->fd >= 0;
    close(timer->fd);
    close(timer->faults_fd);
    timer->fd = timer->faults_fd = -1;
}

static uint64_t count_of(int fd)
{
    uint64_t count;
    return read(fd, &count, sizeof count) == sizeof count ? count : 0;
}

RsUsage rs_timer_read(const RsTimer *timer)
{
    return (RsUsage){count_of(timer->fd), count_of(timer->faults_fd)};
}

/* If the first tick fell in the kernel, this one has come at that short period, and too soon. */
bool rs_timer_is_due(RsTimer *timer)
{
    bool is_due = !timer->first_ns || count_of(timer->fd) < 2 * timer->first_ns;
    timer->first_ns = 0;
    if (!is_due)
        rs_timer_restart(timer);
    return is_due;
}

void rs_timer_pause(RsTimer *timer)
{
    ioctl(timer->fd, PERF_EVENT_IOC_PERIOD, &(uint64_t){NEVER_NS});
}

/* Periods vary, so that they do not keep step with the program. */
void rs_timer_restart(RsTimer *timer)
{
    timer->period_ns = usual_period_ns();
    sampled_ns += timer->period_ns;
    balance_ns = fmin(balance_ns + DELAY_SHARE * timer->period_ns, ALLOWANCE_NS);
    ioctl(timer->fd, PERF_EVENT_IOC_PERIOD, &(uint64_t){timer->period_ns * (0.75 + drand48() / 2)});
}
