#include "loader.h"

#include "descriptors.h"
#include "image.h"
#include "layout.h"
#include "mappings.h"
#include "processor.h"

#include <linux/prctl.h>
#include <sys/auxv.h>
#include <sys/mman.h>

extern void *sbrk(intptr_t change);

enum { SCRIPT_LINE_BYTES = 256, MOST_SCRIPTS = 5, FIRST_STACK_BYTES = 128 << 10 };

/* Valgrind keeps this much for brk. Leaving it free gives later mappings the addresses that they have there.
 */
enum { VALGRIND_HEAP_BYTES = 8 << 20 };

#define STACK_ROOM_BYTES (UINT64_C(16) << 30)

RsProgram rs_program;

/* A file, and the interpreters that its first line leads to. */
typedef struct {
    char lines[MOST_SCRIPTS][SCRIPT_LINE_BYTES + 1];
    const char *words[2 * MOST_SCRIPTS]; /* that precede the file's path, filled from the end */
    uint32_t word_count;
    const char *elf_path;
} Chain;

static void put_in_front(Chain *chain, const char *word)
{
    chain->words[RS_LENGTH(chain->words) - ++chain->word_count] = word;
}

/* An interpreter, and perhaps one argument, which is all the rest. */
static void read_script_line(Chain *chain, char *line)
{
    char *end = line + strcspn(line, "\n");
    while (end > line && (end[-1] == ' ' || end[-1] == '\t'))
        end--;
    *end = '\0';
    char *interpreter = line + strspn(line, " \t"), *rest = interpreter + strcspn(interpreter, " \t");
    if (*rest) {
        *rest++ = '\0';
        put_in_front(chain, rest + strspn(rest, " \t"));
    }
    put_in_front(chain, chain->elf_path = interpreter);
}

static bool follow_scripts(Chain *chain, const char *path)
{
    *chain = (Chain){.elf_path = path};
    for (uint32_t i = 0; i < MOST_SCRIPTS; i++) {
        int fd = rs_open_executable(chain->elf_path);
        if (fd < 0)
            return false;
        RS_KERNEL(read, fd, chain->lines[i], SCRIPT_LINE_BYTES);
        RS_KERNEL(close, fd);
        if (!rs_starts_with(chain->lines[i], "#!"))
            return true;
        read_script_line(chain, chain->lines[i] + strlen("#!"));
    }
    return false;
}

/* The second image is not opened for a static program. */
static bool open_images(RsImage *program, RsImage *loader, const char *path)
{
    *loader = (RsImage){.fd = -1};
    return rs_image_open(program, path) && (!program->loader[0] || rs_image_open(loader, program->loader));
}

bool rs_can_load(const char *path)
{
    Chain chain;
    RsImage program, loader;
    if (!follow_scripts(&chain, path))
        return false;
    bool can_load = open_images(&program, &loader, chain.elf_path);
    rs_image_close(&program);
    rs_image_close(&loader);
    return can_load;
}

static const char *const *with_interpreters(const Chain *chain, const char *path,
                                            const char *const *arguments)
{
    if (!chain->word_count)
        return arguments;
    size_t count = 1;
    while (arguments[count])
        count++;
    const char **all = rs_alloc(chain->word_count + count + 1, sizeof *all);
    memcpy(all, chain->words + RS_LENGTH(chain->words) - chain->word_count, chain->word_count * sizeof *all);
    memcpy(all + chain->word_count, arguments, count * sizeof *all);
    all[chain->word_count] = path;
    return all;
}

static RsStartStack make_stack(const RsStart *start, bool is_executable)
{
    int protection = PROT_READ | PROT_WRITE | (is_executable ? PROT_EXEC : 0);
    uint64_t size = RS_PAGE_END(rs_start_stack_bytes(start)) + FIRST_STACK_BYTES;
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE | MAP_GROWSDOWN;
    if (rs_is_error(RS_KERNEL(mmap, RS_STACK_END - size, size, protection, flags, -1)))
        rs_stop("cannot be started, for want of memory for its stack");
    rs_mappings_set_aside(RS_STACK_END - STACK_ROOM_BYTES, RS_STACK_END, protection);
    return rs_write_start_stack(start, RS_STACK_END);
}

/* Makes /proc show the program's name, arguments and environment. Not every kernel allows the last two. */
static void show_in_proc(const char *path, const RsImage *program, const RsStartStack *stack)
{
    const char *slash = strrchr(path, '/');
    RS_KERNEL(prctl, PR_SET_NAME, slash ? slash + 1 : path);
    struct prctl_mm_map map = {
        .start_code = program->bias + program->start,
        .end_code = program->bias + program->end,
        .start_data = program->bias + program->end,
        .end_data = program->bias + program->end,
        .start_brk = (uint64_t)sbrk(0),
        .brk = (uint64_t)sbrk(0),
        .start_stack = stack->pointer,
        .arg_start = stack->argument_text,
        .arg_end = stack->environment_text,
        .env_start = stack->environment_text,
        .env_end = stack->text_end,
        .auxv = (__u64 *)stack->auxiliary,
        .auxv_size = stack->auxiliary_end - stack->auxiliary,
        .exe_fd = -1,
    };
    RS_KERNEL(prctl, PR_SET_MM, PR_SET_MM_MAP, &map, sizeof map);
}

static void describe(RsStart *start, const RsImage *program, const RsImage *loader)
{
    static const uint8_t inherited[] = {AT_PAGESZ, AT_CLKTCK, AT_UID, AT_EUID, AT_GID, AT_EGID, AT_SECURE};
    for (size_t i = 0; i < sizeof inherited; i++)
        start->auxiliary[inherited[i]] = getauxval(inherited[i]);
    start->auxiliary[AT_HWCAP] = rs_shown_cpuid(1, 0).edx;
    start->auxiliary[AT_PHDR] = program->bias + program->table_address;
    start->auxiliary[AT_PHENT] = sizeof(Elf64_Phdr);
    start->auxiliary[AT_PHNUM] = program->header.e_phnum;
    start->auxiliary[AT_ENTRY] = program->bias + program->header.e_entry;
    start->auxiliary[AT_BASE] = loader->bias;
    memcpy(start->random, (const void *)getauxval(AT_RANDOM), sizeof start->random);
    rs_chance_pass(RS_RANDOM_BYTES, start->random, sizeof start->random);
}

void rs_load(RsThread *thread, const char *path, const char *const *arguments, const char *const *environment)
{
    static Chain chain;
    static RsImage program, loader;
    if (follow_scripts(&chain, path) && !rs_starts_with(chain.lines[0], ELFMAG) && !chain.word_count)
        put_in_front(&chain, chain.elf_path = "/bin/sh");
    if (!open_images(&program, &loader, chain.elf_path))
        rs_stop("cannot be started, since %s cannot be loaded",
                program.loader[0] ? program.loader : chain.elf_path);

    rs_mappings_set_aside(RS_HEAP_START, RS_HEAP_END, PROT_READ | PROT_WRITE);
    rs_image_map(&program, RS_PROGRAM_BASE);
    if (loader.fd >= 0)
        rs_image_map(&loader, 0);
    uint64_t gap = rs_mappings_find_room(VALGRIND_HEAP_BYTES);
    rs_mappings_set_aside(gap, gap + VALGRIND_HEAP_BYTES, PROT_NONE);
    char real_path[PATH_MAX];
    rs_program.real_path = rs_copy_text(rs_path_of(program.fd, real_path) ? real_path : chain.elf_path);

    RsStart start = {with_interpreters(&chain, path, arguments), environment, path, {0}, {0}};
    describe(&start, &program, &loader);
    RsStartStack stack = make_stack(&start, program.has_executable_stack);
    show_in_proc(path, &program, &stack);
    thread->registers[RS_RSP] = stack.pointer;
    thread->address = loader.fd >= 0 ? loader.bias + loader.header.e_entry : start.auxiliary[AT_ENTRY];
    rs_image_close(&program);
    rs_image_close(&loader);
}
