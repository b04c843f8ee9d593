/* Time, and the timer that starts each of a thread's bursts. */
#ifndef RS_BURSTS_CLOCK_H
#define RS_BURSTS_CLOCK_H

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

/* No thread can block it or wait for it. The tracer sees it first, and never lets it through. */
#define RS_TICK SIGSTOP

/* It runs with the thread's CPU time, and ticks only in user space, so it interrupts no system call. */
typedef struct {
    int fd, faults_fd;  /* the tracer's own; or -1 */
    uint64_t period_ns; /* for how much time its next tick stands */
    uint64_t first_ns;  /* until its first tick, if that is yet to come */
} RsTimer;

/* `frequency_hz` is 0 for as many bursts as a small share of the time pays for. */
void rs_clock_init(uint32_t frequency_hz);

uint64_t rs_now_ns(void);
uint64_t rs_cycles_in_ns(uint64_t cycles);

void rs_timer_init(RsTimer *timer, int thread);
void rs_timer_deinit(RsTimer *timer);

/* Whether a tick counts. It sets the timer again if not. */
bool rs_timer_is_due(RsTimer *timer);

typedef struct {
    uint64_t cpu_ns, faults;
} RsUsage;

/* The thread's, so far. */
RsUsage rs_timer_read(const RsTimer *timer);

/* What a page fault takes on this machine. */
uint64_t rs_fault_ns(void);

void rs_timer_pause(RsTimer *timer);
void rs_timer_restart(RsTimer *timer);

/* Of one burst. The first three held its thread up, and the last is the program's own work. */
typedef struct {
    uint64_t stopping_ns, logging_ns, translating_ns, progress_ns;
} RsCost;

void rs_clock_note_cost(RsCost cost);

uint32_t rs_cores(void);

/* For the kernel's events of any kind. Returns a descriptor, or -1. */
struct perf_event_attr;
int rs_open_event(struct perf_event_attr *event, int thread, int cpu);

#endif
