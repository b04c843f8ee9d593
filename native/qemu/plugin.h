/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the recorder and the cutter share as plugins of QEMU's user mode. docs/internals/qemu.md says more.
 *
 * Guest threads are host threads. Whatever they share is used under one lock. */
#ifndef RS_PLUGIN_H
#define RS_PLUGIN_H

#include "hosted.h"
#include "interface.h"
#include "modules.h"
#include "settings.h"

enum { RS_MOST_CPUS = 1 << 16, RS_MOST_INSTRUCTIONS = 512 };

/* The same for both guests. */
enum { RS_CALL_EXIT = 93, RS_CALL_EXECVE = 221, RS_CALL_EXECVEAT = 281 };

/* A block as QEMU translates it. */
typedef struct {
    QemuBlock *qemu;
    uint64_t start;
    uint32_t instructions;
    const uint8_t *code;
    uint8_t lengths[RS_MOST_INSTRUCTIONS];
} RsTranslated;

extern bool rs_guest_is_riscv;

/* The guest's arguments. They end in NULL. */
extern const char **rs_command;

void rs_lock(void);
void rs_unlock(void);

/* Keeps a file open for appending, whatever descriptors the guest closes. `path` must stay in place. */
void rs_keep_open(int *fd, const char *path);

/* Each plugin defines these. They are called under the lock. */
void rs_on_start(void);
void rs_on_translation(const RsTranslated *block);
void rs_on_call(unsigned cpu, int64_t number);
void rs_on_return(unsigned cpu, int64_t number, int64_t result);
void rs_on_fork(unsigned cpu, bool is_child);
void rs_on_end(void);

#endif
