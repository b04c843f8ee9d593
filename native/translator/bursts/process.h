/* A traced process, from its start or exec on, and which of its code may be copied. */
#ifndef RS_BURSTS_PROCESS_H
#define RS_BURSTS_PROCESS_H

#include "cache.h"

typedef struct {
    uint64_t start, end;
    bool is_trusted;
} RsCodeRange;

typedef struct RsTraced {
    struct RsTraced *next;
    int pid;
    int reader; /* the thread that is stopped, through which its memory is read */
    uint32_t threads;
    bool is_left_alone, has_no_room_nearby;
    RsCache cache; /* without memory until its first burst */
    RsCodeRange *ranges;
    size_t range_count, range_capacity;
    bool may_have_new_code;
    uint64_t vdso;
} RsTraced;

/* The process of a thread. It lasts until each of its threads has let go. */
RsTraced *rs_process_join(int thread);
void rs_process_leave(RsTraced *process);

/* After an exec, the pid stands for a new process. */
void rs_process_forget(int pid);

/* Whether the thread has no shadow stack, and no filter of system calls that could punish ours. */
bool rs_may_be_borrowed(int thread);

/* Of an instruction that makes a system call, or 0. */
uint64_t rs_system_call_address(RsTraced *process);

/* Returns how many bytes it read. They are of code that cannot change without rs_code_has_changed. */
size_t rs_read_code(RsTraced *process, uint64_t address, uint8_t *bytes, size_t most_bytes);

enum { RS_ANY_PID = -1 };
void rs_code_has_changed(int pid, uint64_t start, uint64_t size_bytes);

#endif
