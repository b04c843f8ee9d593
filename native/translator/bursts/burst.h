/* Moves a stopped thread into the cache, serves its traps, and moves it back. */
#ifndef RS_BURSTS_BURST_H
#define RS_BURSTS_BURST_H

#include "clock.h"
#include "file.h"
#include "process.h"

#include <sys/user.h>

typedef enum {
    RS_IN_OWN_CODE,
    RS_ATTACHING, /* it runs our call, which gives its process the cache */
    RS_IN_CACHE,
    RS_CALLING, /* it runs a call of its own, at its own address, in the middle of a burst */
} RsActivity;

typedef struct {
    int id;
    RsTimer timer;
    RsTraced *process; /* from its first tick on */
    RsActivity activity;
    uint32_t stops_left;         /* until the call that it runs has ended */
    struct user_regs_struct own; /* while it attaches */
    /* Of its burst: */
    RsLog *log;
    RsBurstFacts facts;
    RsUsage start_usage;
    uint64_t cycles, resumed_at, translating_ns, waking_ns;
    uint32_t stops, vain_watches;
} RsTracee;

/* Each of these lets the thread run again. */
void rs_on_tick(RsTracee *thread);
void rs_on_system_call(RsTracee *thread);

/* After any other stop. The thread is then as if it had always been in its own code, and still stopped. */
void rs_interrupt(RsTracee *thread);

/* It has ended, or made an exec. */
void rs_tracee_deinit(RsTracee *thread);

#endif
