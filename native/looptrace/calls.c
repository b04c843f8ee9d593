/* Calls whose target is in another file or behind a pointer. One is untraced unless its target says that it
 * has arrived. */
#include "tracer.h"

#include <time.h>

static const void **target_slot(lt_tracer *tracer, const void *target)
{
    return &tracer->traced_targets[(uintptr_t)target * LT_GOLDEN >> (64 - LT_TARGET_BITS)];
}

static uint64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}

/* Tells each open loop of something whose effects are not traced, and whether it has happened before in
 * another iteration of the same entry. */
LT_EXPORT void runshape_note(lt_tracer *tracer, lt_point point)
{
    for (lt_frame *frame = tracer->top; frame->loop; frame--) {
        lt_tally *tally = lt_tally_of(tracer, LT_UNTRACED, frame->point, 0, point);
        uint64_t noted_at = tally->noted_at;
        tally->noted_at = tracer->clock;
        if (noted_at >= frame->entered_at) {
            if (noted_at < frame->iteration_at)
                lt_tally_of(tracer, LT_REPEATED, frame->point, 0, point);
            /* The loops further out are in the same iteration as they were then. */
            break;
        }
        tally->amount++;
    }
}

/* After the call, and wherever it may have jumped to. */
LT_EXPORT void runshape_returned(lt_tracer *tracer)
{
    lt_point call = tracer->call;
    if (!call)
        return;
    tracer->call = 0;
    lt_tally_of(tracer, LT_UNTRACED_NS, 0, 0, call)->amount += now_ns() - tracer->call_start_ns;
    lt_event(tracer, LT_EVENT_UNTRACED);
    runshape_note(tracer, call);
}

LT_EXPORT void runshape_call(lt_tracer *tracer, const void *target, lt_point call)
{
    /* After a tail call, nothing says that it has returned. */
    if (LT_UNLIKELY(tracer->call))
        runshape_returned(tracer);
    if (*target_slot(tracer, target) == target)
        return;
    tracer->call_start_ns = now_ns();
    tracer->call_target = target;
    tracer->call = call;
}

void lt_note_arrival(lt_tracer *tracer, const void *address)
{
    if (address == tracer->call_target) {
        *target_slot(tracer, address) = address;
        tracer->call = 0;
    } else {
        runshape_returned(tracer); /* Untraced code is calling back, as qsort does. */
    }
}
