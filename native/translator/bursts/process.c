#include "process.h"

#include "code/instruction.h"

#include <elf.h>
#include <sys/uio.h>
#include <unistd.h>

enum { LINE_BYTES = PATH_MAX + 128, MOST_NAMES_BYTES = 1 << 20, VDSO_BYTES = 2 * RS_PAGE_BYTES };

static RsTraced *processes;

static FILE *open_in_proc(int thread, const char *name)
{
    char path[LINE_BYTES];
    snprintf(path, sizeof path, "/proc/%d/%s", thread, name);
    return fopen(path, "re");
}

/* What follows `label` in the thread's status. Valid until the next call. */
static const char *status_of(int thread, const char *label)
{
    static char line[LINE_BYTES];
    FILE *file = open_in_proc(thread, "status");
    bool is_found = false;
    while (file && !is_found && fgets(line, sizeof line, file))
        is_found = rs_starts_with(line, label);
    if (file)
        fclose(file);
    return is_found ? line + strlen(label) : "";
}

RsTraced *rs_process_join(int thread)
{
    int pid = atoi(status_of(thread, "Tgid:"));
    RsTraced *process = processes;
    while (process && process->pid != pid)
        process = process->next;
    if (!process) {
        process = rs_alloc(1, sizeof *process);
        *process = (RsTraced){.next = processes, .pid = pid, .may_have_new_code = true};
        processes = process;
    }
    process->threads++;
    return process;
}

void rs_process_leave(RsTraced *process)
{
    if (--process->threads)
        return;
    RsTraced **link = &processes;
    while (*link != process)
        link = &(*link)->next;
    *link = process->next;
    rs_cache_deinit(&process->cache);
    rs_free(process->ranges);
    rs_free(process);
}

void rs_process_forget(int pid)
{
    for (RsTraced *process = processes; process; process = process->next) {
        if (process->pid == pid)
            process->pid = 0;
    }
}

/* Before Linux 5.9 only the mode is told. */
static int filters_of(int thread)
{
    int filters = atoi(status_of(thread, "Seccomp_filters:"));
    return filters ? filters : atoi(status_of(thread, "Seccomp:"));
}

bool rs_may_be_borrowed(int thread)
{
    return filters_of(thread) == filters_of(getpid()) &&
           !strstr(status_of(thread, "x86_Thread_features:"), "shstk");
}

static bool read_at(FILE *file, uint64_t offset, void *to, size_t size)
{
    return pread(fileno(file), to, size, offset) == (ssize_t)size;
}

/* The kernel restarts such a sequence by the address at which it finds the thread, so no copy is safe. */
static bool has_restartable_sequences(int thread, const char *path)
{
    static const char section[] = "__rseq_cs";
    static char names[MOST_NAMES_BYTES];
    char in_root[LINE_BYTES / 2];
    snprintf(in_root, sizeof in_root, "root%s", path);
    FILE *file = open_in_proc(thread, in_root);
    if (!file)
        return false;
    Elf64_Ehdr header;
    Elf64_Shdr table;
    bool has = read_at(file, 0, &header, sizeof header) &&
               read_at(file, header.e_shoff + header.e_shstrndx * sizeof table, &table, sizeof table) &&
               table.sh_size <= sizeof names && read_at(file, table.sh_offset, names, table.sh_size) &&
               memmem(names, table.sh_size, section, sizeof section);
    fclose(file);
    return has;
}

static const RsCodeRange *range_at(const RsTraced *process, uint64_t address)
{
    for (size_t i = 0; i < process->range_count; i++) {
        if (address >= process->ranges[i].start && address < process->ranges[i].end)
            return &process->ranges[i];
    }
    return NULL;
}

/* Generated code is not among them: it changes while other threads run, and has no profile. */
static void add_ranges(RsTraced *process)
{
    FILE *maps = open_in_proc(process->reader, "maps");
    for (char line[LINE_BYTES]; maps && fgets(line, sizeof line, maps);) {
        RsCodeRange range;
        char access[5];
        int name_at = 0;
        line[strcspn(line, "\n")] = 0;
        if (sscanf(line, "%lx-%lx %4s %*s %*s %*s %n", &range.start, &range.end, access, &name_at) != 3 ||
            !rs_equals(access, "r-xp") || range_at(process, range.start))
            continue;
        const char *name = line + name_at;
        if (rs_equals(name, "[vdso]"))
            process->vdso = range.start;
        else if (*name != '/')
            continue;
        range.is_trusted = *name != '/' || !has_restartable_sequences(process->reader, name);
        process->ranges =
            rs_grow(process->ranges, &process->range_capacity, process->range_count + 1, sizeof range);
        process->ranges[process->range_count++] = range;
    }
    if (maps)
        fclose(maps);
    process->may_have_new_code = false;
}

size_t rs_read_code(RsTraced *process, uint64_t address, uint8_t *bytes, size_t most_bytes)
{
    if (!range_at(process, address) && process->may_have_new_code)
        add_ranges(process);
    const RsCodeRange *range = range_at(process, address);
    if (!range || !range->is_trusted)
        return 0;
    size_t size = RS_MIN(most_bytes, range->end - address);
    ssize_t got = process_vm_readv(process->reader, &(struct iovec){bytes, size}, 1,
                                   &(struct iovec){(void *)address, size}, 1, 0);
    return RS_MAX(got, 0);
}

/* Every vDSO has one, for when it cannot tell the time itself. */
uint64_t rs_system_call_address(RsTraced *process)
{
    uint8_t wanted[ZYDIS_MAX_INSTRUCTION_LENGTH], bytes[VDSO_BYTES];
    RsCode code = {wanted};
    rs_emit_system_call(&code);
    add_ranges(process);
    size_t size = rs_read_code(process, process->vdso, bytes, sizeof bytes);
    const uint8_t *found = memmem(bytes, size, wanted, code.next - wanted);
    return found ? process->vdso + (found - bytes) : 0;
}

static bool overlaps_code(const RsTraced *process, uint64_t start, uint64_t size_bytes)
{
    for (size_t i = 0; i < process->range_count; i++) {
        if (process->ranges[i].end > start && process->ranges[i].start < start + size_bytes)
            return true;
    }
    return false;
}

void rs_code_has_changed(int pid, uint64_t start, uint64_t size_bytes)
{
    for (RsTraced *process = processes; process; process = process->next) {
        if (pid != RS_ANY_PID && pid != process->pid)
            continue;
        process->may_have_new_code = true;
        if (overlaps_code(process, start, size_bytes)) {
            process->range_count = 0;
            rs_cache_forget_units(&process->cache);
        }
    }
}
