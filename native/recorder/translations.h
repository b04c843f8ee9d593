/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the recorder keeps of each block and exit, beyond what the file holds. */
#ifndef RS_TRANSLATIONS_H
#define RS_TRANSLATIONS_H

#include "blocks.h"
#include "recorder.h"

typedef struct {
    Bool can_fault;
    UInt first_exit;          /* its exits with a fixed target have consecutive ids; 0 until it has them */
    RsExitKind indirect_kind; /* of its last exit, if that has no fixed target */
    RsExit *computed_exits;
    UInt first_shortcut, shortcuts;
    ULong look_ups, look_up_threshold;
} RsTranslation;

typedef struct {
    Bool includes_next;        /* its counter counts the next exit's executions too */
    Bool is_counted_elsewhere; /* it is there only to be that next exit */
    RsExit *computed;          /* for a computed target: itself, or the exit that it is a shortcut for */
    RsExit *sibling;           /* in its block's computed_exits */
    ULong executions;
} RsCounting;

static inline RsTranslation *rs_known(const RsBlock *block)
{
    return (RsTranslation *)block->own;
}

static inline RsCounting *rs_counting(const RsExit *exit)
{
    return (RsCounting *)exit->own;
}

#endif
