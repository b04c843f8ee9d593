/* Gives the C parsers each input from stdin, in buffers of the exact size, so that AddressSanitizer sees any
 * step outside. An input is a number of parts, each after its size. It prints 1 for each that parsed, or 0.
 */
#define _GNU_SOURCE
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "bbv_parse.c"
#include "varint.c"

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
void rs_free(void *block)
{
    free(block);
}

/* Only the input can be opened. */
int64_t rs_system_call(uint64_t number, uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e, uint64_t f)
{
    if (number == __NR_openat)
        return strcmp((const char *)b, "input") ? -1 : dup(3);
    if (number == __NR_read || number == __NR_pread64)
        return pread(a, (void *)b, c, number == __NR_read ? 0 : d);
    return syscall(number, a, b, c, d, e, f);
}

static int try_elf(const struct rs_section *file)
{
    if (ftruncate(3, 0) || pwrite(3, file->data, file->size, 0) < 0)
        abort();
    RsElf elf = {0};
    rs_elf_init(&elf, "input");
    size_t letters = 0;
    for (uint64_t offset = 0; offset < file->size; offset += 64) {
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
