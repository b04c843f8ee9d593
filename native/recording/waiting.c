/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-or-later */
#include "waiting.h"

/* For static programs, and the C library. */
static bool is_runtime_symbol(const char *symbol)
{
    static const char *const prefixes[] = {"GOMP_",
                                           "gomp_",
                                           "kmp",
                                           "omp_get_",
                                           "omp_set_",
                                           "omp_unset_",
                                           "MPI_",
                                           "PMPI_",
                                           "MPIR_",
                                           "MPID",
                                           "pthread_",
                                           "lll_",
                                           "futex_",
                                           "sem_wait",
                                           "sem_post",
                                           "sem_timed",
                                           "new_sem_",
                                           "sched_yield",
                                           "epoll_wait",
                                           "epoll_pwait",
                                           "nanosleep",
                                           "runtime.futex",
                                           "runtime.findRunnable",
                                           "runtime.stealWork",
                                           NULL};
    while (*symbol == '_')
        symbol++;
    return rs_starts_with_any(symbol, prefixes);
}

/* The hints that spinning loops hold: x86's pause; Arm's yield, wfe and isb; RISC-V's pause. */
static bool is_hint(const uint8_t *code, uint32_t size_bytes)
{
    uint32_t word = 0;
    if (size_bytes <= sizeof word)
        memcpy(&word, code, size_bytes);
    if (size_bytes == 2)
        return word == 0x90f3;
    return size_bytes == 4 &&
           (word == 0xd503203f || word == 0xd503205f || word == 0xd5033fdf || word == 0x0100000f);
}

RsWaiting rs_waiting_of(const RsBlock *block)
{
    if (block->location.module && block->location.module->is_runtime)
        return RS_IN_RUNTIME;
    RsFunction *function = rs_function_at(block->location);
    if (function && !function->is_judged) {
        function->is_judged = true;
        function->is_runtime = is_runtime_symbol(function->symbol);
    }
    if (function && function->is_runtime)
        return RS_IN_RUNTIME;
    for (uint32_t i = 0, at = 0; i < block->instructions; at += block->lengths[i++]) {
        if (is_hint(block->code + at, block->lengths[i]))
            return RS_PAUSES_IN_LOOP;
    }
    return RS_WORKS;
}
