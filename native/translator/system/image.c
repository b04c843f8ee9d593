#include "image.h"

#include "code/cache.h"
#include "mappings.h"
#include "memory_calls.h"

#include <sys/mman.h>

enum { SETS_IDS = 06000 };

int rs_open_executable(const char *path)
{
    struct stat status;
    if (!rs_stat(path, &status) || (status.st_mode & (RS_FILE_TYPE | SETS_IDS)) != RS_REGULAR_FILE ||
        RS_KERNEL(access, path, RS_MAY_RUN) != 0 || RS_KERNEL(getxattr, path, "security.capability") > 0)
        return -1;
    return rs_open(path, O_RDONLY, 0);
}

static bool read_at(const RsImage *image, void *bytes, size_t size, uint64_t offset)
{
    return RS_KERNEL(pread64, image->fd, bytes, size, offset) == (int64_t)size;
}

static bool read_headers(RsImage *image)
{
    const Elf64_Ehdr *header = &image->header;
    return read_at(image, &image->header, sizeof *header, 0) &&
           memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 && header->e_ident[EI_CLASS] == ELFCLASS64 &&
           header->e_machine == EM_X86_64 && (header->e_type == ET_EXEC || header->e_type == ET_DYN) &&
           header->e_phnum <= RS_MOST_SEGMENTS &&
           read_at(image, image->segments, header->e_phnum * sizeof(Elf64_Phdr), header->e_phoff);
}

bool rs_image_open(RsImage *image, const char *path)
{
    *image = (RsImage){.fd = rs_open_executable(path), .start = UINT64_MAX, .alignment = RS_PAGE_BYTES};
    if (image->fd < 0 || !read_headers(image))
        return false;
    for (const Elf64_Phdr *each = image->segments; each < image->segments + image->header.e_phnum; each++) {
        if (each->p_type == PT_INTERP &&
            (each->p_filesz >= PATH_MAX || !read_at(image, image->loader, each->p_filesz, each->p_offset)))
            return false;
        if (each->p_type == PT_GNU_STACK)
            image->has_executable_stack = each->p_flags & PF_X;
        if (each->p_type != PT_LOAD)
            continue;
        image->start = RS_MIN(image->start, RS_PAGE_START(each->p_vaddr));
        image->end = RS_MAX(image->end, RS_PAGE_END(each->p_vaddr + each->p_memsz));
        image->alignment = RS_MAX(image->alignment, each->p_align);
        if (image->header.e_phoff - each->p_offset < each->p_filesz)
            image->table_address = each->p_vaddr + image->header.e_phoff - each->p_offset;
    }
    bool is_in_cache = image->start < RS_CACHE_END && image->end > RS_CACHE_START;
    return image->start < image->end && (image->header.e_type == ET_DYN || !is_in_cache);
}

void rs_image_close(RsImage *image)
{
    if (image->fd >= 0)
        RS_KERNEL(close, image->fd);
}

static void map(uint64_t start, uint64_t end, int protection, int fd, uint64_t offset)
{
    int flags = MAP_PRIVATE | MAP_FIXED | (fd < 0 ? MAP_ANONYMOUS : 0);
    if (start < end && rs_is_error(rs_mmap(start, end - start, protection, flags, fd, offset)))
        rs_stop("cannot be started, since its memory at %#lx cannot be mapped", start);
}

static void map_segment(const RsImage *image, const Elf64_Phdr *segment)
{
    int protection = (segment->p_flags & PF_R ? PROT_READ : 0) | (segment->p_flags & PF_W ? PROT_WRITE : 0) |
                     (segment->p_flags & PF_X ? PROT_EXEC : 0);
    uint64_t start = image->bias + segment->p_vaddr, file_end = start + segment->p_filesz;
    uint64_t mapped_end = segment->p_filesz ? RS_PAGE_END(file_end) : RS_PAGE_START(start);
    map(RS_PAGE_START(start), mapped_end, protection, image->fd, RS_PAGE_START(segment->p_offset));
    if (segment->p_memsz <= segment->p_filesz)
        return;
    if (protection & PROT_WRITE && segment->p_filesz)
        memset((void *)file_end, 0, mapped_end - file_end);
    map(mapped_end, RS_PAGE_END(start + segment->p_memsz), protection, -1, 0);
}

void rs_image_map(RsImage *image, uint64_t wish)
{
    uint64_t size = image->end - image->start, start = RS_ROUND_UP(wish, image->alignment);
    if (!wish || !rs_mappings_are_free(start, start + size))
        start = RS_ROUND_UP(rs_mappings_find_room(size + image->alignment - RS_PAGE_BYTES), image->alignment);
    image->bias = image->header.e_type == ET_DYN ? start - image->start : 0;
    for (uint32_t i = 0; i < image->header.e_phnum; i++) {
        if (image->segments[i].p_type == PT_LOAD)
            map_segment(image, &image->segments[i]);
    }
}
