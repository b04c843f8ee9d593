/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The few calls of QEMU's plugin interface that are used. No package has its header. */
#ifndef RS_QEMU_INTERFACE_H
#define RS_QEMU_INTERFACE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define RS_EXPORTED __attribute__((visibility("default")))

typedef struct QemuBlock QemuBlock;
typedef struct QemuInstruction QemuInstruction;
typedef uint64_t QemuId;
typedef uint32_t QemuAccess;

/* It starts with the guest's name. */
typedef struct {
    const char *target;
} QemuInfo;

enum { QEMU_READS_NO_REGISTERS = 0, QEMU_LOADS_AND_STORES = 3 };

typedef void QemuOnCode(unsigned cpu, void *data);
typedef void QemuOnAccess(unsigned cpu, QemuAccess access, uint64_t address, void *data);
typedef void QemuOnCall(QemuId id, unsigned cpu, int64_t number, uint64_t, uint64_t, uint64_t, uint64_t,
                        uint64_t, uint64_t, uint64_t, uint64_t);
typedef void QemuOnReturn(QemuId id, unsigned cpu, int64_t number, int64_t result);

#pragma GCC visibility push(default)
void qemu_plugin_register_vcpu_tb_trans_cb(QemuId id, void (*callback)(QemuId, QemuBlock *));
void qemu_plugin_register_vcpu_tb_exec_cb(QemuBlock *block, QemuOnCode *callback, int flags, void *data);
void qemu_plugin_register_vcpu_insn_exec_cb(QemuInstruction *instruction, QemuOnCode *callback, int flags,
                                            void *data);
void qemu_plugin_register_vcpu_mem_cb(QemuInstruction *instruction, QemuOnAccess *callback, int flags,
                                      int kinds, void *data);
void qemu_plugin_register_vcpu_syscall_cb(QemuId id, QemuOnCall *callback);
void qemu_plugin_register_vcpu_syscall_ret_cb(QemuId id, QemuOnReturn *callback);
void qemu_plugin_register_atexit_cb(QemuId id, void (*callback)(QemuId, void *), void *data);

size_t qemu_plugin_tb_n_insns(const QemuBlock *block);
uint64_t qemu_plugin_tb_vaddr(const QemuBlock *block);
QemuInstruction *qemu_plugin_tb_get_insn(const QemuBlock *block, size_t index);
size_t qemu_plugin_insn_size(const QemuInstruction *instruction);
void *qemu_plugin_insn_haddr(const QemuInstruction *instruction);
unsigned qemu_plugin_mem_size_shift(QemuAccess access);
bool qemu_plugin_mem_is_store(QemuAccess access);

/* It came with version 2 of the interface, in QEMU 9. */
__attribute__((weak)) int qemu_plugin_num_vcpus(void);
#pragma GCC visibility pop

#endif
