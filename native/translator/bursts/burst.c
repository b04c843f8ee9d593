#include "burst.h"

#include "changes.h"
#include "stubs.h"
#include "units.h"

#include <sys/ptrace.h>
#include <sys/shm.h>
#include <x86intrin.h>

enum { CODE_SEGMENT_64 = 0x33, NO_CALL = -1, FIRST_RESTART = 512, LAST_RESTART = 516 };

/* Each takes four stops. With fewer, the code just after a call would be seen too seldom. */
enum { MOST_CALLS = 3 };

/* So that no burst holds its thread up for long. */
enum { MOST_TRAPS = 500 };

/* The patience lasts about as long as the wait. A watch is in vain where the two share a core. */
enum { PATIENCE = 200000, WAIT_NS = 250000, LONGEST_WATCH_NS = 3000000, MOST_VAIN_WATCHES = 2 };

/* For the costs alone: of logging a run, of serving a stop, and beyond which waking was a wait for a core. */
enum { ENTRY_NS = 2, SERVING_NS = 20000, LONGEST_WAKING_NS = 200000 };

typedef struct user_regs_struct Registers;

static unsigned long long *register_in(Registers *r, RsRegister name)
{
    unsigned long long *all[] = {&r->rax, &r->rcx, &r->rdx, &r->rbx, &r->rsp, &r->rbp, &r->rsi, &r->rdi,
                                 &r->r8,  &r->r9,  &r->r10, &r->r11, &r->r12, &r->r13, &r->r14, &r->r15};
    return all[name];
}

/* They are 0 if it has been killed. */
static Registers registers_of(const RsTracee *thread)
{
    Registers registers = {0};
    ptrace(PTRACE_GETREGS, thread->id, NULL, &registers);
    return registers;
}

/* In the cache, a system call stops the thread and is skipped. */
static void resume(RsTracee *thread, RsActivity activity)
{
    thread->activity = activity;
    thread->stops++;
    int request = activity == RS_IN_CACHE      ? PTRACE_SYSEMU
                  : activity == RS_IN_OWN_CODE ? PTRACE_CONT
                                               : PTRACE_SYSCALL;
    ptrace(request, thread->id, NULL, NULL);
}

static void skip_tick(RsTracee *thread)
{
    rs_timer_restart(&thread->timer);
    resume(thread, RS_IN_OWN_CODE);
}

static void aim_at(RsTracee *thread, const RsUnit *unit)
{
    RsLog *log = thread->log;
    log->resume = rs_code_address(&thread->process->cache, unit->body);
    log->resumed_r11 = log->cursor;
    log->started_at = 0;
    log->is_asking = false;
}

static void go_on_in(RsTracee *thread, const RsUnit *unit)
{
    aim_at(thread, unit);
    thread->resumed_at = __rdtsc();
    resume(thread, RS_IN_CACHE);
}

static void enter(RsTracee *thread, Registers registers, const RsUnit *unit)
{
    const RsCache *cache = &thread->process->cache;
    for (RsRegister name = 0; name < RS_REGISTERS; name++)
        thread->log->saved[name] = *register_in(&registers, name);
    thread->log->target = registers.rip;
    registers.rip = rs_code_address(cache, cache->entry);
    registers.gs_base = rs_cache_address(cache, thread->log);
    registers.orig_rax = NO_CALL;
    ptrace(PTRACE_SETREGS, thread->id, NULL, &registers);
    go_on_in(thread, unit);
}

/* From wherever it is in the cache. */
static void leave(RsTracee *thread)
{
    const RsCache *cache = &thread->process->cache;
    RsLog *log = thread->log;
    Registers registers = registers_of(thread);
    const RsPlace *place = rs_cache_place(cache, registers.rip);
    if (place) {
        if (place->saved >> RS_CURSOR & 1 && !(place->saved & RS_CURSOR_IS_IN_LOG))
            log->cursor = (uint16_t)*register_in(&registers, RS_CURSOR);
        for (RsRegister name = 0; name < RS_REGISTERS; name++) {
            if (place->saved >> name & 1)
                *register_in(&registers, name) = log->saved[name];
        }
        if (place->address == RS_AT_EXIT)
            log->target = cache->shared->targets[log->runs[(uint16_t)log->cursor] % RS_MAX_RUNS];
        registers.rip = place->address <= RS_AT_EXIT ? log->target : place->address;
    }
    registers.gs_base = 0;
    registers.orig_rax = NO_CALL;
    ptrace(PTRACE_SETREGS, thread->id, NULL, &registers);
}

static void stop_clock(RsTracee *thread, uint64_t stopped_at)
{
    if (thread->log->started_at)
        thread->cycles += stopped_at - thread->log->started_at;
    thread->log->started_at = 0;
}

/* The processor's clock also ran while the thread was pre-empted, and its CPU time during its traps. */
static void end_burst(RsTracee *thread)
{
    RsBurstFacts *facts = &thread->facts;
    RsUsage usage = rs_timer_read(&thread->timer);
    facts->traced_ns = RS_MIN(rs_cycles_in_ns(thread->cycles), usage.cpu_ns - thread->start_usage.cpu_ns);
    facts->faults_ns = (usage.faults - thread->start_usage.faults) * rs_fault_ns();
    facts->entries = (uint16_t)thread->log->cursor;
    uint64_t logging_ns = RS_MIN(facts->traced_ns, facts->entries * ENTRY_NS);
    rs_clock_note_cost((RsCost){
        .stopping_ns = (thread->stops + 1) * (thread->waking_ns + SERVING_NS),
        .logging_ns = logging_ns,
        .translating_ns = thread->translating_ns,
        .progress_ns = facts->traced_ns - logging_ns,
    });
    rs_timer_restart(&thread->timer);
    thread->activity = RS_IN_OWN_CODE;
}

/* The thread need not wait for this. */
static void file_burst(RsTracee *thread)
{
    rs_file_add_burst(&thread->process->cache, thread->log, thread->facts);
    rs_cache_return_log(&thread->process->cache, thread->log);
    thread->log = NULL;
}

static void finish(RsTracee *thread)
{
    end_burst(thread);
    resume(thread, RS_IN_OWN_CODE);
    file_burst(thread);
}

static void begin(RsTracee *thread, Registers registers)
{
    uint64_t start_ns = rs_now_ns();
    RsTraced *process = thread->process;
    RsLog *log = rs_cache_take_log(&process->cache);
    const RsUnit *unit = log ? rs_unit_at(process, registers.rip) : NULL;
    if (!unit) {
        if (log)
            rs_cache_return_log(&process->cache, log);
        skip_tick(thread);
        return;
    }
    log->cursor = 0;
    thread->log = log;
    thread->facts = (RsBurstFacts){
        .pid = process->pid, .thread = thread->id, .time_ns = start_ns, .period_ns = thread->timer.period_ns};
    thread->cycles = thread->translating_ns = thread->stops = thread->vain_watches = 0;
    thread->start_usage = rs_timer_read(&thread->timer);
    enter(thread, registers, unit);
}

/* So that its data is in reach of the copies. One at fixed addresses has no room below. */
static uint64_t near_executable(const RsTraced *process)
{
    enum { BELOW_BYTES = 1 << 29, ABOVE_FIXED = 0x70000000 };
    uint64_t start = process->ranges[0].start;
    return start >> 32 ? start - BELOW_BYTES : ABOVE_FIXED;
}

static void attach(RsTracee *thread, Registers registers)
{
    RsTraced *process = thread->process;
    uint64_t address = rs_system_call_address(process);
    int id = address ? rs_cache_init(&process->cache) : -1;
    if (id < 0) {
        process->is_left_alone = true;
        skip_tick(thread);
        return;
    }
    thread->own = registers;
    registers.rip = address;
    registers.rax = __NR_shmat;
    registers.rdi = id;
    registers.rsi = process->has_no_room_nearby ? 0 : near_executable(process);
    registers.rdx = SHM_EXEC;
    ptrace(PTRACE_SETREGS, thread->id, NULL, &registers);
    thread->stops_left = 2; /* the call's entry and exit */
    resume(thread, RS_ATTACHING);
}

static void end_attaching(RsTracee *thread)
{
    RsTraced *process = thread->process;
    int64_t address = registers_of(thread).rax;
    ptrace(PTRACE_SETREGS, thread->id, NULL, &thread->own);
    if (address <= 0) {
        process->is_left_alone = process->has_no_room_nearby;
        process->has_no_room_nearby = true;
        rs_cache_deinit(&process->cache);
        skip_tick(thread);
        return;
    }
    process->cache.address = address;
    rs_file_note_own_memory(process->pid, address, sizeof(RsShared));
    begin(thread, thread->own);
}

/* The program's own use of gs, or of 32-bit code, keeps a thread in its own code. */
void rs_on_tick(RsTracee *thread)
{
    if (thread->activity != RS_IN_OWN_CODE) {
        resume(thread, thread->activity);
        return;
    }
    if (!rs_timer_is_due(&thread->timer)) {
        resume(thread, RS_IN_OWN_CODE);
        return;
    }
    rs_timer_pause(&thread->timer);
    if (!thread->process)
        thread->process = rs_process_join(thread->id);
    RsTraced *process = thread->process;
    process->reader = thread->id;
    rs_take_changes();
    Registers registers = registers_of(thread);
    bool is_being_attached = process->cache.shared && !process->cache.address;
    if (process->is_left_alone || is_being_attached || registers.cs != CODE_SEGMENT_64 || registers.gs_base ||
        (int64_t)registers.orig_rax >= 0)
        skip_tick(thread);
    else if (process->cache.shared)
        begin(thread, registers);
    else if (!(process->is_left_alone = !rs_may_be_borrowed(thread->id)))
        attach(thread, registers);
    else
        skip_tick(thread);
}

/* The run that has led to the trap, or 0 if the burst is over. */
static uint32_t latest_run(const RsTracee *thread)
{
    const RsLog *log = thread->log;
    uint32_t run = log->cursor < RS_BURST_ENTRIES ? log->runs[log->cursor] : 0;
    return run <= thread->process->cache.run_count && thread->facts.traps < MOST_TRAPS ? run : 0;
}

/* The unit with which the thread can go on from the trap, or NULL. */
static RsUnit *serve_trap(RsTracee *thread)
{
    RsCache *cache = &thread->process->cache;
    stop_clock(thread, thread->log->stopped_at);
    uint32_t run = latest_run(thread);
    RsUnit *unit = run ? rs_unit_at(thread->process, thread->log->target) : NULL;
    if (unit) {
        rs_link(cache, &cache->runs[run], unit);
        thread->facts.traps++;
    }
    return unit;
}

/* Code that needs one new unit soon needs more, so the tracer waits for the next traps, and answers them. */
static void watch(RsTracee *thread)
{
    const RsCache *cache = &thread->process->cache;
    RsLog *log = thread->log;
    uint64_t start_ns = rs_now_ns(), latest_ns = start_ns;
    for (uint64_t now_ns = start_ns; now_ns < RS_MIN(latest_ns + WAIT_NS, start_ns + LONGEST_WATCH_NS);
         now_ns = rs_now_ns()) {
        if (!__atomic_exchange_n(&log->is_asking, false, __ATOMIC_ACQUIRE))
            continue;
        rs_take_changes();
        const RsUnit *unit = serve_trap(thread);
        if (unit)
            aim_at(thread, unit);
        __atomic_store_n(&log->answer, rs_code_address(cache, unit ? cache->entry : cache->stop),
                         __ATOMIC_RELEASE);
        latest_ns = rs_now_ns();
        thread->translating_ns += latest_ns - now_ns;
        if (!unit)
            break;
    }
    thread->vain_watches += latest_ns == start_ns;
    thread->resumed_at = 0;
    log->patience = 0;
}

static void on_trap(RsTracee *thread)
{
    RsLog *log = thread->log;
    uint64_t start_ns = rs_now_ns();
    /* The waking of the thread and of the tracer stands for what any stop costs. */
    if (log->started_at && thread->resumed_at) {
        uint64_t cycles = log->started_at - thread->resumed_at + (__rdtsc() - log->stopped_at);
        thread->waking_ns = RS_MIN(rs_cycles_in_ns(cycles), LONGEST_WAKING_NS);
    }
    const RsUnit *unit = serve_trap(thread);
    if (unit) {
        bool watches = rs_cores() > 1 && thread->vain_watches < MOST_VAIN_WATCHES;
        log->patience = watches ? PATIENCE : 0;
        go_on_in(thread, unit);
        thread->stops--;
        thread->translating_ns += rs_now_ns() - start_ns + thread->waking_ns;
        if (watches)
            watch(thread);
        return;
    }
    uint32_t run = latest_run(thread);
    leave(thread);
    if (run && thread->facts.system_calls < MOST_CALLS && rs_is_system_call(thread->process, log->target)) {
        thread->stops_left = 3; /* the trap's exit, and the call's entry and exit */
        resume(thread, RS_CALLING);
    } else {
        finish(thread);
    }
}

static void end_calling(RsTracee *thread)
{
    Registers registers = registers_of(thread);
    bool restarts = -registers.rax >= FIRST_RESTART && -registers.rax <= LAST_RESTART;
    bool has_returned = registers.rip == thread->log->target + 2 && !restarts && !registers.gs_base;
    const RsUnit *unit = has_returned ? rs_unit_at(thread->process, registers.rip) : NULL;
    if (unit) {
        thread->facts.system_calls++;
        enter(thread, registers, unit);
    } else {
        finish(thread);
    }
}

void rs_on_system_call(RsTracee *thread)
{
    thread->process->reader = thread->id;
    rs_take_changes();
    if (thread->activity == RS_IN_CACHE)
        on_trap(thread);
    else if (--thread->stops_left)
        resume(thread, thread->activity);
    else if (thread->activity == RS_ATTACHING)
        end_attaching(thread);
    else
        end_calling(thread);
}

void rs_interrupt(RsTracee *thread)
{
    if (thread->activity == RS_ATTACHING) {
        ptrace(PTRACE_SETREGS, thread->id, NULL, &thread->own);
        rs_cache_deinit(&thread->process->cache);
        rs_timer_restart(&thread->timer);
        thread->activity = RS_IN_OWN_CODE;
    } else if (thread->log) {
        if (thread->activity == RS_IN_CACHE) {
            stop_clock(thread, __rdtsc());
            leave(thread);
        }
        end_burst(thread);
        file_burst(thread);
    }
}

void rs_tracee_deinit(RsTracee *thread)
{
    if (thread->activity == RS_CALLING) {
        end_burst(thread);
        file_burst(thread);
    } else if (thread->log) {
        rs_cache_return_log(&thread->process->cache, thread->log);
    }
    if (thread->process)
        rs_process_leave(thread->process);
    rs_timer_deinit(&thread->timer);
}
