/* Appends the tracer's chunks to the samples' file. docs/reference/file-formats.md describes them. */
#ifndef RS_BURSTS_FILE_H
#define RS_BURSTS_FILE_H

#include "cache.h"

/* The order is part of the file format. */
typedef struct {
    uint64_t pid, thread, time_ns;
    uint64_t period_ns; /* the time that it stands for */
    uint64_t traced_ns; /* that it took, less its traps and system calls */
    uint64_t faults_ns; /* of that, an estimate of what went to page faults */
    uint64_t traps, system_calls, entries;
} RsBurstFacts;

/* The file is locked until the tracer ends. Whether it could be opened. */
bool rs_file_open(const char *path);

/* Samples that fall there are of the tracer's work, and not the program's. */
void rs_file_note_own_memory(int pid, uint64_t start, uint64_t size_bytes);

/* Counts the runs in a burst's log. */
void rs_file_add_burst(RsCache *cache, const RsLog *log, RsBurstFacts facts);

void rs_file_flush(void);

#endif
