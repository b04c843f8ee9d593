/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The two pieces of code that nearly every block carries: one on entry, and one at each exit. */
#ifndef RS_PROBES_H
#define RS_PROBES_H

#include "translations.h"

/* Opens the block, pays for its instructions, and calls rs_stream_checkpoint if that spends the budget. */
void rs_probe_entry(IRSB *out, const RsBlock *block);

enum { RS_PROBE_TOUCHES = 1, RS_PROBE_CLOSES = 2 };

/* Adds 1 to a counter; by `flags`, also marks its group as touched and closes the block. */
void rs_probe_exit(IRSB *out, UInt exit, UInt flags);

void rs_emit_add_to_counter(IRSB *out, UInt exit, IRExpr *amount);
void rs_emit_touch(IRSB *out, UInt exit);
void rs_emit_add_to_budget(IRSB *out, IRExpr *instructions);

/* With --compact, a probe is a write of one number to one of these offsets in the shadow,
 * and compact_amd64.c puts machine code in its place. */
enum { RS_ENTRY_PLACEHOLDER = 256, RS_EXIT_PLACEHOLDER = 264 };

#endif
