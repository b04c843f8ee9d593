/* The system calls that change the program's address space. Each does as the kernel's does, but chooses
 * addresses by layout.h, and forgets translations that it outdates. */
#ifndef RS_MEMORY_CALLS_H
#define RS_MEMORY_CALLS_H

#include "translator.h"

int64_t rs_mmap(uint64_t start, uint64_t size_bytes, int protection, int flags, int fd, uint64_t offset);
int64_t rs_munmap(uint64_t start, uint64_t size_bytes);
int64_t rs_mremap(uint64_t start, uint64_t old_bytes, uint64_t new_bytes, int flags, uint64_t new_start);
int64_t rs_brk(uint64_t end);
int64_t rs_shmat(int id, uint64_t start, int flags);

/* For mprotect and pkey_mprotect. */
int64_t rs_mprotect(uint64_t number, const uint64_t *arguments);

#endif
