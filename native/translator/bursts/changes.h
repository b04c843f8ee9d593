/* Learns from the kernel of each mapping that becomes executable, and tells process.h. */
#ifndef RS_BURSTS_CHANGES_H
#define RS_BURSTS_CHANGES_H

#include <stdbool.h>

/* Of a process and all that it starts. `epoll` is woken by each change. Whether it could. */
bool rs_watch_changes(int pid, int epoll);

void rs_take_changes(void);

#endif
