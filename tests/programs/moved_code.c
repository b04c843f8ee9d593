/* Moves its own code to other memory at the same addresses, as servers do for huge pages, and then works.
 * Usage: moved_code HOW ROUNDS. With a third argument it says when it has moved, and waits for a byte. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

extern char _start[], etext[];
volatile unsigned sink;

__attribute__((noinline)) void work(long rounds, volatile unsigned *total)
{
    unsigned state = 1;
    for (long round = 0; round < rounds; round++) {
        state = state * 69069u + 5;
        if (state >> 29)
            *total += state;
    }
}

int main(int count, char **words)
{
    const char *how = words[1];
    uintptr_t page = (uintptr_t)getpagesize();
    uintptr_t first = (uintptr_t)main < (uintptr_t)_start ? (uintptr_t)main : (uintptr_t)_start;
    char *code = (char *)(first & -page);
    size_t size = (size_t)(etext - code + page - 1) & -page;
    int runnable = PROT_READ | PROT_EXEC;
    __typeof__(&work) run = work;

    char *copy = mmap(NULL, size, runnable | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(copy, code, size);
    __builtin___clear_cache(copy, copy + size);
    if (!strcmp(how, "anonymous") || !strcmp(how, "mremap")) {
        mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, code);
        if (!strcmp(how, "anonymous"))
            mprotect(code, size, runnable); /* The kernel tells of this, but not of mremap. */
    } else if (!strcmp(how, "memfd") || !strcmp(how, "unlinked")) {
        char name[] = "code.XXXXXX";
        int file = how[0] == 'm' ? memfd_create("code", 0) : mkstemp(name);
        unlink(name);
        if (write(file, copy, size) < 0 ||
            mmap(code, size, runnable, MAP_SHARED | MAP_FIXED, file, 0) != code)
            return 1;
    } else if (!strcmp(how, "generated")) {
        run = (__typeof__(&work))(copy + ((char *)work - code));
    }
    char byte = '\n';
    if (count > 3 && (write(1, &byte, 1) < 1 || read(0, &byte, 1) < 1))
        return 1;
    run(atol(words[2]), &sink);
    return 0;
}
