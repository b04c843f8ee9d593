#include "frames.h"

#include "processes.h"
#include "processor.h"
#include "switch.h"

#include <ucontext.h>

enum { RED_ZONE_BYTES = 128, SMALLEST_STACK_BYTES = 2048, CONTEXT_FLAGS = 7, USER_SEGMENTS = 0x33 };
enum { DIRECTION_FLAG = 0x400, RESTORED_FLAGS = 0x40cd5 };
enum { AT_MXCSR = 24, AT_DESCRIPTION = 464, LEGACY_BYTES = 512, HEADER_BYTES = 64, LEGACY_FEATURES = 3 };
#define AUTO_DISARM (1U << 31)

/* The kernel's, whose mask is shorter than the C library's. */
typedef struct {
    uint64_t return_address;
    struct {
        uint64_t flags, link;
        stack_t stack;
        mcontext_t machine;
        uint64_t mask;
    } context;
    siginfo_t info;
} Frame;

static const uint8_t PLACES[RS_REGISTERS] = {REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP,
                                             REG_RSI, REG_RDI, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                             REG_R12, REG_R13, REG_R14, REG_R15};

static bool holds(const stack_t *stack, uint64_t pointer)
{
    return pointer - (uint64_t)stack->ss_sp - 1 < stack->ss_size;
}

static bool is_on_signal_stack(const RsThread *thread)
{
    const stack_t *stack = &thread->signal_stack;
    return !(stack->ss_flags & AUTO_DISARM) && holds(stack, thread->registers[RS_RSP]);
}

static int64_t set_signal_stack(RsThread *thread, stack_t stack)
{
    int mode = stack.ss_flags & ~AUTO_DISARM;
    if (is_on_signal_stack(thread))
        return -EPERM;
    if (mode && mode != SS_DISABLE && mode != SS_ONSTACK)
        return -EINVAL;
    if (mode != SS_DISABLE && stack.ss_size < SMALLEST_STACK_BYTES)
        return -ENOMEM;
    stack.ss_flags &= AUTO_DISARM;
    thread->signal_stack = mode == SS_DISABLE ? (stack_t){.ss_flags = SS_DISABLE} : stack;
    return 0;
}

int64_t rs_sigaltstack(RsThread *thread, const uint64_t *arguments)
{
    stack_t before = thread->signal_stack, wanted;
    before.ss_flags |= is_on_signal_stack(thread) ? SS_ONSTACK : 0;
    if (arguments[0] && rs_copy(&wanted, (const void *)arguments[0], sizeof wanted))
        return -EFAULT;
    int64_t result = arguments[0] ? set_signal_stack(thread, wanted) : 0;
    return !result && arguments[1] && rs_copy((void *)arguments[1], &before, sizeof before) ? -EFAULT
                                                                                            : result;
}

static bool write_vectors(RsThread *thread, uint64_t address)
{
    const uint32_t end_mark = FP_XSTATE_MAGIC2, size = rs_saved_bytes();
    struct _fpx_sw_bytes description = {.magic1 = FP_XSTATE_MAGIC1,
                                        .extended_size = size + sizeof end_mark,
                                        .xstate_bv = rs_saved_features(),
                                        .xstate_size = size};
    memcpy(thread->vectors + AT_DESCRIPTION, &description, sizeof description);
    /* So that a handler's changes to the x87 and SSE registers always take effect. */
    thread->vectors[LEGACY_BYTES] |= LEGACY_FEATURES;
    return !rs_copy((void *)address, thread->vectors, size) &&
           !rs_copy((void *)(address + size), &end_mark, sizeof end_mark);
}

static Frame frame_for(const RsThread *thread, const RsSignalAction *action, uint64_t vectors)
{
    const RsSignal *signal = &thread->signal;
    Frame frame = {.return_address = action->restorer, .info = signal->info};
    frame.context.flags = CONTEXT_FLAGS;
    frame.context.stack = thread->signal_stack;
    frame.context.mask = signal->mask;
    frame.context.machine.fpregs = (fpregset_t)vectors;
    greg_t *saved = frame.context.machine.gregs;
    for (RsRegister name = 0; name < RS_REGISTERS; name++)
        saved[PLACES[name]] = thread->registers[name];
    saved[REG_RIP] = thread->address;
    saved[REG_EFL] = thread->flags;
    saved[REG_CSGSFS] = USER_SEGMENTS;
    saved[REG_ERR] = signal->error;
    saved[REG_TRAPNO] = signal->trap;
    saved[REG_OLDMASK] = signal->mask;
    saved[REG_CR2] = signal->fault_address;
    return frame;
}

bool rs_push_frame(RsThread *thread, const RsSignalAction *action)
{
    const stack_t *stack = &thread->signal_stack;
    bool is_nested = is_on_signal_stack(thread);
    bool switches = action->flags & SA_ONSTACK && stack->ss_size && !is_nested;
    uint64_t top =
        switches ? (uint64_t)stack->ss_sp + stack->ss_size : thread->registers[RS_RSP] - RED_ZONE_BYTES;
    uint64_t vectors = (top - rs_saved_bytes() - sizeof(uint32_t)) & -UINT64_C(64);
    uint64_t start = ((vectors - sizeof(Frame)) & -UINT64_C(16)) - sizeof(uint64_t);
    if ((switches || is_nested) && !holds(stack, start))
        return false;
    Frame frame = frame_for(thread, action, vectors);
    if (!write_vectors(thread, vectors) || rs_copy((void *)start, &frame, sizeof frame))
        return false;

    if (stack->ss_flags & AUTO_DISARM)
        thread->signal_stack = (stack_t){.ss_flags = SS_DISABLE};
    thread->registers[RS_RSP] = start;
    thread->registers[RS_RDI] = thread->signal.number;
    thread->registers[RS_RSI] = start + offsetof(Frame, info);
    thread->registers[RS_RDX] = start + offsetof(Frame, context);
    thread->registers[RS_RAX] = 0;
    thread->flags &= ~(uint64_t)DIRECTION_FLAG;
    thread->address = action->handler;
    rs_thread_reset_vectors(thread);
    return true;
}

/* Whatever the program has put there, xrstor must not fault on it. */
static bool read_vectors(uint8_t *vectors, const uint8_t *saved)
{
    struct _fpx_sw_bytes description;
    if (rs_copy(vectors, saved, LEGACY_BYTES))
        return false;
    memcpy(&description, vectors + AT_DESCRIPTION, sizeof description);
    uint64_t features = LEGACY_FEATURES;
    if (description.magic1 == FP_XSTATE_MAGIC1) {
        if (rs_copy(vectors, saved, rs_saved_bytes()))
            return false;
        memcpy(&features, vectors + LEGACY_BYTES, sizeof features);
    }
    memset(vectors + LEGACY_BYTES, 0, HEADER_BYTES);
    vectors[LEGACY_BYTES] = features & rs_saved_features();
    memset(vectors + AT_MXCSR + sizeof(uint16_t), 0, sizeof(uint16_t));
    return true;
}

int64_t rs_sigreturn(RsThread *thread)
{
    Frame frame;
    uint8_t vectors[RS_VECTOR_BYTES];
    if (rs_copy(&frame.context, (const void *)thread->registers[RS_RSP], sizeof frame.context))
        rs_die(thread, SIGSEGV);
    const uint8_t *saved_vectors = (const uint8_t *)frame.context.machine.fpregs;
    if (saved_vectors && !read_vectors(vectors, saved_vectors))
        rs_die(thread, SIGSEGV);
    const uint64_t set_mask[6] = {SIG_SETMASK, (uint64_t)&frame.context.mask, 0, sizeof frame.context.mask};
    if (rs_interruptible_call(__NR_rt_sigprocmask, set_mask) != 0)
        return RS_CALL_NOT_STARTED;

    const greg_t *saved = frame.context.machine.gregs;
    for (RsRegister name = 0; name < RS_REGISTERS; name++)
        thread->registers[name] = saved[PLACES[name]];
    thread->flags = (thread->flags & ~(uint64_t)RESTORED_FLAGS) | (saved[REG_EFL] & RESTORED_FLAGS);
    thread->address = saved[REG_RIP];
    if (saved_vectors)
        memcpy(thread->vectors, vectors, rs_saved_bytes());
    else
        rs_thread_reset_vectors(thread);
    set_signal_stack(thread, frame.context.stack);
    return RS_CALL_HAS_NO_RESULT;
}
