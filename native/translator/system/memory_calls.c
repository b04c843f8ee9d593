#include "memory_calls.h"

#include "code/cache.h"
#include "layout.h"
#include "mappings.h"

#include <sys/mman.h>
#include <sys/shm.h>

enum { PERMISSIONS = PROT_READ | PROT_WRITE | PROT_EXEC };
#define LARGEST_BYTES (UINT64_C(1) << 47)

static uint64_t heap_end = RS_HEAP_START;

/* Before the range is replaced or removed. The kernel refuses one that is not aligned. */
static void give_up(uint64_t start, uint64_t size_bytes)
{
    if (start % RS_PAGE_BYTES || size_bytes > LARGEST_BYTES)
        return;
    if (start < RS_CACHE_END && start + size_bytes > RS_CACHE_START)
        rs_stop("needs the addresses from %#lx to %#lx, which the recorder uses", RS_CACHE_START,
                RS_CACHE_END);
    while (rs_mappings_are_translated(start, start + size_bytes))
        rs_cache_flush();
}

/* A hint: the kernel chooses another place if this one does not do. */
static uint64_t place_for(uint64_t wish, uint64_t size_bytes)
{
    if (size_bytes > LARGEST_BYTES || (wish && rs_mappings_are_free(RS_PAGE_START(wish), wish + size_bytes)))
        return wish;
    return rs_mappings_find_room(RS_PAGE_END(size_bytes));
}

int64_t rs_mmap(uint64_t start, uint64_t size_bytes, int protection, int flags, int fd, uint64_t offset)
{
    if (flags & MAP_FIXED)
        give_up(start, size_bytes);
    else if (!(flags & MAP_FIXED_NOREPLACE))
        start = place_for(start, size_bytes);
    int64_t result = RS_KERNEL(mmap, start, size_bytes, protection, flags, fd, offset);
    if (rs_is_error(result))
        return result;
    RsMappedFile *file = flags & MAP_ANONYMOUS ? NULL : rs_mapped_file(fd);
    rs_mappings_add((RsMapping){
        .start = result,
        .end = RS_PAGE_END(result + size_bytes),
        .file = file,
        .offset = offset,
        .protection = protection & PERMISSIONS,
        .is_fixed = file && (flags & MAP_TYPE) == MAP_PRIVATE && !(protection & PROT_WRITE),
    });
    return result;
}

int64_t rs_munmap(uint64_t start, uint64_t size_bytes)
{
    give_up(start, size_bytes);
    int64_t result = RS_KERNEL(munmap, start, size_bytes);
    if (!result)
        rs_mappings_remove(start, RS_PAGE_END(start + size_bytes));
    return result;
}

int64_t rs_mremap(uint64_t start, uint64_t old_bytes, uint64_t new_bytes, int flags, uint64_t new_start)
{
    give_up(start, old_bytes);
    if (flags & MREMAP_FIXED) {
        give_up(new_start, new_bytes);
    } else if (flags == MREMAP_MAYMOVE && new_bytes > old_bytes && new_bytes < LARGEST_BYTES &&
               !rs_mappings_are_free(RS_PAGE_END(start + old_bytes), start + new_bytes)) {
        /* Taken first, since a fixed move would replace whatever the translator itself has there. */
        new_start =
            RS_KERNEL(mmap, place_for(0, new_bytes), new_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
        if (rs_is_error(new_start))
            return new_start;
        int64_t moved = rs_mremap(start, old_bytes, new_bytes, flags | MREMAP_FIXED, new_start);
        if (rs_is_error(moved))
            RS_KERNEL(munmap, new_start, new_bytes);
        return moved;
    }
    int64_t result = RS_KERNEL(mremap, start, old_bytes, new_bytes, flags, new_start);
    const RsMapping *old = rs_mapping_at(start);
    if (rs_is_error(result) || !old)
        return result;
    RsMapping moved = *old;
    moved.offset += start - old->start;
    moved.start = result;
    moved.end = RS_PAGE_END(result + new_bytes);
    if (!(flags & MREMAP_DONTUNMAP))
        rs_mappings_remove(start, RS_PAGE_END(start + old_bytes));
    rs_mappings_add(moved);
    return result;
}

int64_t rs_mprotect(uint64_t number, const uint64_t *arguments)
{
    uint64_t start = arguments[0], end = RS_PAGE_END(start + arguments[1]);
    int protection = arguments[2];
    give_up(start, arguments[1]);
    int64_t result = rs_system_call(number, start, arguments[1], protection, arguments[3], 0, 0);
    const RsMapping *first = rs_mapping_at(start);
    if (!result && end > start)
        rs_mappings_protect(protection & PROT_GROWSDOWN && first ? first->start : start, end,
                            protection & PERMISSIONS);
    return result;
}

/* The kernel's own break belongs to the translator's C library. */
int64_t rs_brk(uint64_t end)
{
    uint64_t mapped = RS_PAGE_END(heap_end), needed = RS_PAGE_END(end);
    if (end < RS_HEAP_START || end > RS_HEAP_END)
        return heap_end;
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE;
    if (needed > mapped &&
        rs_is_error(RS_KERNEL(mmap, mapped, needed - mapped, PROT_READ | PROT_WRITE, flags, -1)))
        return heap_end;
    if (needed < mapped)
        RS_KERNEL(munmap, needed, mapped - needed);
    return heap_end = end;
}

/* It stays in the list after shmdt, which only keeps its addresses from being chosen again. */
int64_t rs_shmat(int id, uint64_t start, int flags)
{
    struct shmid_ds segment;
    int64_t result = RS_KERNEL(shmat, id, start, flags);
    if (!rs_is_error(result) && RS_KERNEL(shmctl, id, IPC_STAT, &segment) == 0)
        rs_mappings_set_aside(result, RS_PAGE_END(result + segment.shm_segsz),
                              flags & SHM_EXEC ? PROT_EXEC : 0);
    return result;
}
