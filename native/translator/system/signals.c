#include "signals.h"

#include "code/cache.h"
#include "frames.h"
#include "mappings.h"
#include "processes.h"
#include "switch.h"

#include <ucontext.h>

#define FAULTS                                                                                               \
    (RS_SIGNAL_BIT(SIGSEGV) | RS_SIGNAL_BIT(SIGBUS) | RS_SIGNAL_BIT(SIGILL) | RS_SIGNAL_BIT(SIGFPE) |        \
     RS_SIGNAL_BIT(SIGTRAP))
#define HARMLESS                                                                                             \
    (RS_SIGNAL_BIT(SIGCHLD) | RS_SIGNAL_BIT(SIGCONT) | RS_SIGNAL_BIT(SIGURG) | RS_SIGNAL_BIT(SIGWINCH) |     \
     RS_SIGNAL_BIT(SIGTSTP) | RS_SIGNAL_BIT(SIGTTIN) | RS_SIGNAL_BIT(SIGTTOU))
#define UNCATCHABLE (RS_SIGNAL_BIT(SIGKILL) | RS_SIGNAL_BIT(SIGSTOP))

enum { HAS_RESTORER = 0x04000000, TRAP_FLAG = 0x100 };
enum { DEBUG_TRAP = 1, BREAKPOINT_TRAP = 3, ILLEGAL_TRAP = 6, PAGE_TRAP = 14, FETCH_ERROR = 0x14 };

uint64_t rs_set_signal_mask(uint64_t mask)
{
    uint64_t before;
    RS_KERNEL(rt_sigprocmask, SIG_SETMASK, &mask, &before, sizeof mask);
    return before;
}

bool rs_hold_signals(RsThread *thread, uint64_t *mask)
{
    *mask = rs_set_signal_mask(UINT64_MAX);
    if (thread->signal.number)
        rs_set_signal_mask(*mask);
    return !thread->signal.number;
}

/* Hands a signal back to the kernel, blocked until the one before it has been delivered. */
static void put_off(const siginfo_t *info, uint64_t *mask)
{
    *mask |= RS_SIGNAL_BIT(info->si_signo);
    int64_t process = RS_KERNEL(getpid), thread = RS_KERNEL(gettid);
    RS_KERNEL(rt_tgsigqueueinfo, process, thread, info->si_signo, info);
}

static void leave_at_fault(RsThread *thread, greg_t *registers)
{
    uint64_t address = registers[REG_RIP];
    if (registers[REG_EFL] & TRAP_FLAG) {
        __builtin_ia32_wrfsbase64(rs_own_fs);
        rs_stop("steps through itself with the trap flag");
    }
    if (address < RS_CACHE_START || address >= RS_CACHE_END) {
        __builtin_ia32_wrfsbase64(rs_own_fs);
        rs_stop("met a fault of the recorder: signal %d, %#lx from rs_leave", thread->signal.number,
                address - (uint64_t)rs_leave);
    }
    thread->signal.code_address = address - rs_signal_follows_instruction(&thread->signal);
    thread->trap = RS_TRAP_FAULT;
    registers[REG_RIP] = (greg_t)rs_leave;
}

/* It may run anywhere, with the program's thread pointer, and without the lock. */
static void on_signal(int number, siginfo_t *info, void *context)
{
    RsThread *thread = rs_this_thread();
    RsSignal *signal = &thread->signal;
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    uint64_t *mask = (uint64_t *)&((ucontext_t *)context)->uc_sigmask;
    const uint8_t *at = (const uint8_t *)registers[REG_RIP];
    bool is_fault = FAULTS & RS_SIGNAL_BIT(number) && info->si_code > 0;
    if (is_fault && at == rs_copy_instruction) {
        registers[REG_RIP] = (greg_t)rs_copy_end;
        return;
    }
    if (signal->number) {
        put_off(is_fault ? &signal->info : info, mask);
        if (!is_fault)
            return;
    } else {
        signal->mask = *mask;
    }
    *mask |= ~FAULTS;
    signal->info = *info;
    signal->is_fault = is_fault;
    signal->error = registers[REG_ERR];
    signal->trap = registers[REG_TRAPNO];
    signal->fault_address = registers[REG_CR2];
    signal->number = number;
    if (is_fault)
        leave_at_fault(thread, registers);
    else if (at >= rs_call_check && at <= rs_call_instruction)
        registers[REG_RIP] = (greg_t)rs_call_interrupted;
    else
        rs_thread_withhold_budget(thread);
}

static bool has_handler(const RsSignalAction *action)
{
    return action->handler != (uint64_t)SIG_DFL && action->handler != (uint64_t)SIG_IGN;
}

static bool ends_process(int number, const RsSignalAction *action)
{
    return action->handler == (uint64_t)SIG_DFL && !(HARMLESS & RS_SIGNAL_BIT(number));
}

static void set_action(RsProcess *process, int number, RsSignalAction action)
{
    process->actions[number] = action;
    action.flags &= SA_RESTART | SA_NOCLDSTOP | SA_NOCLDWAIT;
    if (has_handler(&action) || ends_process(number, &action)) {
        action.handler = (uint64_t)on_signal;
        action.flags |= SA_SIGINFO | SA_ONSTACK | HAS_RESTORER;
        action.restorer = (uint64_t)rs_return_from_signal;
        action.mask = UINT64_MAX;
    }
    RS_KERNEL(rt_sigaction, number, &action, NULL, sizeof action.mask);
}

void rs_signals_init(RsProcess *process)
{
    for (int number = 1; number <= RS_SIGNALS; number++) {
        RsSignalAction inherited;
        RS_KERNEL(rt_sigaction, number, NULL, &inherited, sizeof inherited.mask);
        set_action(process, number, inherited);
    }
}

int64_t rs_sigaction(RsThread *thread, const uint64_t *arguments)
{
    int number = arguments[0];
    const void *wanted = (const void *)arguments[1];
    RsSignalAction action;
    if (number < 1 || number > RS_SIGNALS || arguments[3] != sizeof action.mask ||
        (wanted && UNCATCHABLE & RS_SIGNAL_BIT(number)))
        return -EINVAL;
    if (wanted && rs_copy(&action, wanted, sizeof action))
        return -EFAULT;
    RsSignalAction before = thread->process->actions[number];
    if (wanted) {
        action.mask &= ~UNCATCHABLE;
        set_action(thread->process, number, action);
    }
    return arguments[2] && rs_copy((void *)arguments[2], &before, sizeof before) ? -EFAULT : 0;
}

static void finish_signal(RsThread *thread, uint64_t mask)
{
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    thread->signal.number = 0;
    rs_set_signal_mask(mask);
}

void rs_drop_signal(RsThread *thread)
{
    finish_signal(thread, thread->signal.mask);
}

bool rs_signal_follows_instruction(const RsSignal *signal)
{
    return signal->number == SIGTRAP && (signal->trap == BREAKPOINT_TRAP || signal->trap == DEBUG_TRAP);
}

/* As the kernel does, when it has no room for a frame. */
static void fail_delivery(RsThread *thread)
{
    RsSignal *signal = &thread->signal;
    if (signal->number == SIGSEGV)
        rs_die(thread, SIGSEGV);
    signal->info = (siginfo_t){.si_signo = SIGSEGV, .si_code = SI_KERNEL};
    signal->is_fault = true;
    signal->number = SIGSEGV;
}

void rs_deliver_signal(RsThread *thread)
{
    RsSignal *signal = &thread->signal;
    int number = signal->number;
    RsSignalAction action = thread->process->actions[number];
    if (signal->is_fault && (!has_handler(&action) || signal->mask & RS_SIGNAL_BIT(number)))
        rs_die(thread, number);
    /* The first process of a namespace gets only the signals that it handles. */
    if (ends_process(number, &action) && RS_KERNEL(getpid) != 1)
        rs_die(thread, number);
    if (!has_handler(&action)) {
        rs_drop_signal(thread);
        return;
    }
    if (signal->is_fault && (number == SIGILL || number == SIGFPE))
        signal->info.si_addr = (void *)thread->address;
    if (!rs_push_frame(thread, &action)) {
        fail_delivery(thread);
        return;
    }
    uint64_t mask = signal->mask | action.mask | (action.flags & SA_NODEFER ? 0 : RS_SIGNAL_BIT(number));
    if (action.flags & SA_RESETHAND) {
        action.handler = (uint64_t)SIG_DFL;
        set_action(thread->process, number, action);
    }
    finish_signal(thread, mask);
}

/* If another signal is waiting, the fault comes again after that. */
static void raise_fault(RsThread *thread, RsSignal fault)
{
    if (!rs_hold_signals(thread, &fault.mask))
        return;
    fault.is_fault = true;
    fault.number = fault.info.si_signo;
    thread->signal = fault;
    rs_set_signal_mask(~FAULTS);
}

void rs_raise_fetch_fault(RsThread *thread, uint64_t address)
{
    RsSignal fault = {.error = FETCH_ERROR, .trap = PAGE_TRAP, .fault_address = address};
    fault.info.si_signo = SIGSEGV;
    fault.info.si_code = rs_mapping_at(address) ? SEGV_ACCERR : SEGV_MAPERR;
    fault.info.si_addr = (void *)address;
    raise_fault(thread, fault);
}

void rs_raise_illegal(RsThread *thread)
{
    raise_fault(thread,
                (RsSignal){.trap = ILLEGAL_TRAP, .info = {.si_signo = SIGILL, .si_code = ILL_ILLOPN}});
}
