/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-or-later */
/* What the models and the writer need of an engine, from the C library. */
#include "hosted.h"

#include <asm/resource.h>
#include <stdarg.h>
#include <sys/mman.h>

enum { OWN_FAILURE = 125, HUGE_PAGE_BYTES = 2 << 20, ARENA_BYTES = 32 << 20, LONGEST_MANGLED_NAME = 1000 };

extern char *__cxa_demangle(const char *symbol, char *buffer, size_t *size, int *status);

void rs_stop(const char *format, ...)
{
    char reason[PATH_MAX];
    va_list values;
    va_start(values, format);
    vsnprintf(reason, sizeof reason, format, values);
    va_end(values);
    rs_note_stop(reason);
    for (;;)
        RS_KERNEL(exit_group, OWN_FAILURE);
}

void rs_check_limit(uint32_t count, uint32_t limit, const char *what)
{
    if (count >= limit)
        rs_stop("has over %u distinct %s, the recorder's limit", limit, what);
}

static void *checked(void *memory)
{
    if (!memory)
        rs_stop("left the recorder no memory or address space, of which each thread needs 170 MB");
    return memory;
}

/* The translator's tables are read at random, and a fault for each small page costs more than the rest. */
static void *in_huge_pages(void *memory, size_t size_bytes)
{
    if (size_bytes >= HUGE_PAGE_BYTES)
        RS_KERNEL(madvise, RS_PAGE_START(memory), size_bytes, MADV_HUGEPAGE);
    return memory;
}

void *rs_alloc(size_t count, size_t element_bytes)
{
    return in_huge_pages(checked(calloc(count ? count : 1, element_bytes)), count * element_bytes);
}

void *rs_realloc(void *array, size_t size_bytes)
{
    return checked(realloc(array, size_bytes));
}

void rs_free(void *array)
{
    free(array);
}

void *rs_reserve(size_t size_bytes)
{
    int64_t start = RS_KERNEL(mmap, 0, size_bytes, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);
    void *memory = checked(rs_is_error(start) ? NULL : (void *)start);
    RS_KERNEL(madvise, memory, size_bytes, MADV_DONTDUMP);
    /* Not from the start, which is all that a short program uses. */
    in_huge_pages((uint8_t *)memory + HUGE_PAGE_BYTES / 4, size_bytes - HUGE_PAGE_BYTES / 4);
    return memory;
}

void *rs_alloc_for_good(size_t size_bytes)
{
    static uint8_t *next;
    static size_t room_bytes;
    size_bytes = RS_ROUND_UP(size_bytes, sizeof(void *));
    if (size_bytes > room_bytes) {
        room_bytes = RS_MAX(size_bytes, ARENA_BYTES);
        next = rs_reserve(room_bytes);
    }
    room_bytes -= size_bytes;
    return (next += size_bytes) - size_bytes;
}

/* A higher number would make the kernel's table large, and every fork slow. */
enum { HIGHEST = 1023, LOWEST = 3 };

int rs_hide_descriptor(int fd)
{
    for (int wish = RS_MIN(rs_soft_limit(RLIMIT_NOFILE) - 1, HIGHEST); wish >= LOWEST; wish--) {
        int moved = RS_KERNEL(fcntl, fd, F_DUPFD_CLOEXEC, wish);
        if (moved >= 0) {
            RS_KERNEL(close, fd);
            return moved;
        }
    }
    RS_KERNEL(fcntl, fd, F_SETFD, FD_CLOEXEC);
    return fd;
}

/* The demangler takes stack in proportion to the name. */
const char *rs_demangled(const char *symbol)
{
    static char *name;
    free(name);
    bool is_mangled = rs_starts_with(symbol, "_Z") && strlen(symbol) <= LONGEST_MANGLED_NAME;
    name = is_mangled ? __cxa_demangle(symbol, NULL, NULL, NULL) : NULL;
    return name ? name : symbol;
}
