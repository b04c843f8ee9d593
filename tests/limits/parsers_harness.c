/* Gives the C parsers each input from stdin, in buffers of the exact size, so that AddressSanitizer sees any
 * step outside. An input is a number of parts, each after its size. It prints 1 for each that parsed, or 0.
 */
#define _GNU_SOURCE
#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "bbv_parse.c"
#include "varint.c"

/* The recorder's parser, with the C library in place of Valgrind's core. */
#undef RS_GOLDEN
#include "elf_file.c"

struct rs_section {
    const uint8_t *data;
    uint64_t size;
};

void *rs_alloc(size_t count, size_t element_bytes)
{
    return calloc(count ? count : 1, element_bytes);
}
void *rs_realloc(void *old, size_t size_bytes)
{
    return realloc(old, size_bytes);
}
void VG_(free)(void *block)
{
    free(block);
}
Int VG_(fd_open)(const HChar *path, Int flags, Int mode)
{
    return strcmp(path, "input") ? -1 : dup(3);
}
void VG_(close)(Int fd)
{
    close(fd);
}
Int VG_(read)(Int fd, void *to, Int size)
{
    return pread(fd, to, size, 0);
}
Off64T VG_(lseek)(Int fd, Off64T offset, Int from)
{
    return lseek(fd, offset, from);
}
void *VG_(memcpy)(void *to, const void *from, SizeT size)
{
    return memcpy(to, from, size);
}
Int VG_(memcmp)(const void *a, const void *b, SizeT size)
{
    return memcmp(a, b, size);
}
Int VG_(strcmp)(const HChar *a, const HChar *b)
{
    return strcmp(a, b);
}
HChar *VG_(strcpy)(HChar *to, const HChar *from)
{
    return strcpy(to, from);
}
SizeT VG_(strlen)(const HChar *text)
{
    return strlen(text);
}
SizeT VG_(strspn)(const HChar *text, const HChar *set)
{
    return strspn(text, set);
}

SysRes VG_(pread)(Int fd, void *to, Int size, OffT offset)
{
    ssize_t got = pread(fd, to, size, offset);
    return (SysRes){._isError = got < 0, ._val = got};
}

void VG_(ssort)(void *array, SizeT count, SizeT size, Int (*compare)(const void *, const void *))
{
    if (count)
        qsort(array, count, size, compare);
}

UInt VG_(sprintf)(HChar *to, const HChar *format, ...)
{
    va_list values;
    va_start(values, format);
    int size = vsprintf(to, format, values);
    va_end(values);
    return size;
}

static int try_elf(const struct rs_section *file)
{
    if (ftruncate(3, 0) || pwrite(3, file->data, file->size, 0) < 0)
        abort();
    RsElf elf = {0};
    rs_elf_init(&elf, "input");
    size_t letters = 0;
    for (ULong offset = 0; offset < file->size; offset += 64) {
        RsFunction *function = rs_elf_function(&elf, rs_elf_address(&elf, offset));
        letters += function ? strlen(function->symbol) : 0;
    }
    free(elf.functions), free(elf.segments);
    return letters > 0;
}

static int try_bbv(const struct rs_section *text)
{
    size_t rows = text->size / 2, pairs = text->size / 4 + 1;
    struct rs_bbv p = {text->data,        text->size,       1000, calloc(rows + 1, 8), malloc(8 * rows),
                       malloc(4 * pairs), malloc(8 * pairs)};
    int status;
    while ((status = rs_bbv_parse(&p)) == OTHER_LINE)
        while (!is_break(p.text[p.position]))
            p.position++;
    free(p.offsets), free(p.instructions), free(p.columns), free(p.values);
    rs_bbv_deinit(&p);
    return status == DONE;
}

static int try_varint(const struct rs_section *bytes)
{
    uint64_t *numbers = malloc(8 * bytes->size);
    int64_t count = rs_varint_decode(bytes->data, bytes->size, numbers), pairs = -1;
    if (count >= 0) {
        numbers = realloc(numbers, 8 * count);
        int64_t sizes[] = {count / 2, count - count / 2}, offsets[3];
        void *columns = malloc(4 * count), *values = malloc(8 * count);
        pairs = rs_runs_decode(numbers, sizes, 2, 1000, offsets, columns, values);
        free(columns), free(values);
    }
    free(numbers);
    return pairs >= 0;
}

int main(int argc, char **argv)
{
    int (*try)(const struct rs_section *) = !strcmp(argv[1], "elf")   ? try_elf
                                            : !strcmp(argv[1], "bbv") ? try_bbv
                                                                      : try_varint;
    dup2(memfd_create("input", 0), 3);
    for (int count; (count = getchar()) != EOF;) {
        struct rs_section parts[16] = {0};
        for (int i = 0; i < count; i++) {
            if (!fread(&parts[i].size, 8, 1, stdin))
                abort();
            void *data = malloc(parts[i].size);
            parts[i] = (struct rs_section){data, fread(data, 1, parts[i].size, stdin)};
        }
        alarm(30);
        putchar('0' + try(parts));
        fflush(stdout);
        for (int i = 0; i < count; i++)
            free((void *)parts[i].data);
    }
}
