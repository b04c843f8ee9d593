#include "world.h"

#include "thread.h"

#include <linux/futex.h>

enum { FREE, HELD, CONTENDED };
enum { SPINS = 200 };

static uint32_t lock, changes;
static uint32_t waiting, in_translated_code;
static bool is_stopping;

static bool try_lock(void)
{
    uint32_t expected = FREE;
    return __atomic_load_n(&lock, __ATOMIC_RELAXED) == FREE &&
           __atomic_compare_exchange_n(&lock, &expected, HELD, false, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED);
}

void rs_lock(void)
{
    uint32_t spins = 0;
    while (!try_lock() && ++spins < SPINS)
        __builtin_ia32_pause();
    while (spins == SPINS && __atomic_exchange_n(&lock, CONTENDED, __ATOMIC_ACQUIRE) != FREE)
        RS_KERNEL(futex, &lock, FUTEX_WAIT_PRIVATE, CONTENDED);
    rs_file_select(&rs_this_thread()->process->file);
}

void rs_unlock(void)
{
    if (__atomic_exchange_n(&lock, FREE, __ATOMIC_RELEASE) == CONTENDED)
        RS_KERNEL(futex, &lock, FUTEX_WAKE_PRIVATE, 1);
}

void rs_wait(void)
{
    uint32_t seen = changes;
    waiting++;
    rs_unlock();
    RS_KERNEL(futex, &changes, FUTEX_WAIT_PRIVATE, seen);
    rs_lock();
    waiting--;
}

void rs_announce(void)
{
    changes++;
    if (waiting)
        RS_KERNEL(futex, &changes, FUTEX_WAKE_PRIVATE, INT32_MAX);
}

void rs_world_enter(void)
{
    in_translated_code++;
}

void rs_world_leave(void)
{
    if (!--in_translated_code && is_stopping)
        rs_announce();
}

bool rs_world_is_still(void)
{
    return !in_translated_code;
}

void rs_world_yield(void)
{
    while (is_stopping)
        rs_wait();
}

void rs_world_stop(void)
{
    rs_world_yield();
    is_stopping = true;
    while (in_translated_code)
        rs_wait();
    is_stopping = false;
    rs_announce();
}

void rs_world_forget(void)
{
    waiting = in_translated_code = 0;
    is_stopping = false;
}
