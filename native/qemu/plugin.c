/* SPDX-License-Identifier: GPL-2.0-or-later */
/* qemu-ARCH -plugin FILE,words=N,option=OPTION... PROGRAM ARGUMENTS...
 *
 * The options are those of settings.h. The last N words of QEMU's command are the guest's. */
#include "plugin.h"

#include "mappings.h"
#include "output.h"

#include <pthread.h>

enum { CALL_DUP3 = 24, CALL_CLOSE = 57, CALL_MMAP = 222, CALL_MPROTECT = 226, CALL_CLOSE_RANGE = 436 };
enum { MOST_KEPT = 2 };

extern long syscall(long number, ...);
extern int *__errno_location(void);

RS_EXPORTED int qemu_plugin_version;
bool rs_guest_is_riscv;
const char **rs_command;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    int *fd;
    const char *path;
    bool is_closed;
} kept[MOST_KEPT];
static _Thread_local unsigned calling_cpu;
static _Thread_local bool has_closed;

/* QEMU 7 and 8 refuse a later version than 1, and QEMU 9 an earlier one than 2. */
__attribute__((constructor)) static void choose_version(void)
{
    qemu_plugin_version = qemu_plugin_num_vcpus ? 2 : 1;
}

int64_t rs_system_call(uint64_t number, uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e,
                       uint64_t f)
{
    int64_t result = syscall(number, a, b, c, d, e, f);
    return result == -1 ? -*__errno_location() : result;
}

void rs_lock(void)
{
    pthread_mutex_lock(&lock);
}

void rs_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

void rs_keep_open(int *fd, const char *path)
{
    int place = kept[0].fd && kept[0].fd != fd;
    kept[place].fd = fd;
    kept[place].path = path;
}

/* No call of the guest's can be refused. So ours are closed before it, and the lock is held until after. */
static bool make_way(uint32_t first, uint32_t last)
{
    bool is_any = false;
    for (int i = 0; i < MOST_KEPT; i++) {
        int fd = kept[i].fd ? *kept[i].fd : -1;
        kept[i].is_closed = fd >= 0 && (uint32_t)fd >= first && (uint32_t)fd <= last;
        if (kept[i].is_closed)
            is_any = RS_KERNEL(close, fd) == 0;
    }
    return is_any;
}

static void open_again(void)
{
    for (int i = 0; i < MOST_KEPT; i++) {
        if (kept[i].is_closed)
            *kept[i].fd = rs_hide_descriptor(rs_open(kept[i].path, O_WRONLY | O_APPEND, 0));
    }
}

static void on_call(QemuId id, unsigned cpu, int64_t number, uint64_t a, uint64_t b, uint64_t c, uint64_t d,
                    uint64_t e, uint64_t f, uint64_t g, uint64_t h)
{
    rs_lock();
    calling_cpu = cpu;
    rs_on_call(cpu, number);
    has_closed = (number == CALL_CLOSE && make_way(a, a)) || (number == CALL_DUP3 && make_way(b, b)) ||
                 (number == CALL_CLOSE_RANGE && make_way(a, b));
    if (!has_closed)
        rs_unlock();
}

static void on_return(QemuId id, unsigned cpu, int64_t number, int64_t result)
{
    if (has_closed)
        open_again();
    else
        rs_lock();
    if (number == CALL_MMAP || number == CALL_MPROTECT)
        rs_mappings_have_changed();
    rs_on_return(cpu, number, result);
    rs_unlock();
}

/* The call that copies an instruction has changed between versions, so the code is read where it lies. */
static void on_translation(QemuId id, QemuBlock *qemu)
{
    RsTranslated block = {
        .qemu = qemu,
        .start = qemu_plugin_tb_vaddr(qemu),
        .instructions = qemu_plugin_tb_n_insns(qemu),
        .code = qemu_plugin_insn_haddr(qemu_plugin_tb_get_insn(qemu, 0)),
    };
    rs_lock();
    if (!block.code || block.instructions > RS_MOST_INSTRUCTIONS)
        rs_stop("has code at %#lx that this QEMU does not show", block.start);
    for (uint32_t i = 0; i < block.instructions; i++)
        block.lengths[i] = qemu_plugin_insn_size(qemu_plugin_tb_get_insn(qemu, i));
    rs_guest_base = (uint64_t)block.code - block.start;
    rs_on_translation(&block);
    rs_unlock();
}

static void on_end(QemuId id, void *data)
{
    rs_lock();
    rs_on_end();
    rs_unlock();
}

static void in_parent(void)
{
    rs_on_fork(calling_cpu, false);
    rs_unlock();
}

static void in_child(void)
{
    rs_on_fork(calling_cpu, true);
    rs_unlock();
}

static const char **last_words(size_t count)
{
    RsBuffer text = {0};
    const char **words = rs_alloc(count + 1, sizeof *words);
    rs_read_file("/proc/self/cmdline", &text);
    const char *first = (const char *)text.bytes, *word = first + text.size - 1;
    while (count && word > first) {
        for (word--; word > first && word[-1]; word--) {
        }
        words[--count] = word;
    }
    return words;
}

RS_EXPORTED int qemu_plugin_install(QemuId id, const QemuInfo *info, int count, char **arguments)
{
    for (int i = 0; i < count; i++) {
        const char *words = rs_option_value(arguments[i], "words="),
                   *option = rs_option_value(arguments[i], "option=");
        if (words)
            rs_command = last_words(rs_next_number(&words));
        else if (!option || !rs_settings_read(rs_copy_text(option)))
            return 1;
    }
    if (!rs_command || !rs_command[0] || !rs_settings.folder)
        return 1;
    rs_guest_is_riscv = rs_starts_with(info->target, "riscv");
    rs_on_start();
    qemu_plugin_register_vcpu_tb_trans_cb(id, on_translation);
    qemu_plugin_register_vcpu_syscall_cb(id, on_call);
    qemu_plugin_register_vcpu_syscall_ret_cb(id, on_return);
    qemu_plugin_register_atexit_cb(id, on_end, NULL);
    pthread_atfork(rs_lock, in_parent, in_child);
    return 0;
}
