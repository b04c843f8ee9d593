/* Exact counts of every edge, from counters on few of them (Knuth and Stevenson, BIT 1973).
 *
 * The edge by which a node was first reached is usually a tree edge, which costs nothing. Every other edge is
 * a chord, and has a counter in each thread. What enters a node must leave it, which gives the rest. A node's
 * balance is what left it less what entered it, by chords and by way of the translator. */
#ifndef RS_COUNTS_H
#define RS_COUNTS_H

#include "thread.h"

/* For an exit that the translator saw taken. */
static inline void rs_count_exit(RsThread *thread, const RsExit *exit, int64_t times)
{
    thread->exit_counts[exit->id] += times;
    thread->touched_exits[exit->id / RS_EXIT_GROUP] = 1;
}

/* Turns the counts of chords and the balances into counts of exits. The thread must be in the translator. */
void rs_counts_resolve(RsThread *thread);

/* Notes that the kernel takes the thread from where it was going, and that it sends it to `address`, if any.
 */
void rs_count_diversion(RsThread *thread, uint64_t address);

#endif
