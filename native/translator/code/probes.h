/* The code that counts: on a chord, and before a `rep`. See counts.h. */
#ifndef RS_PROBES_H
#define RS_PROBES_H

#include "cache.h"

/* Where the program's flags are as an edge begins. In the last two, rax is spilled. */
typedef enum { RS_FLAGS_IN_PLACE, RS_FLAGS_IN_AX, RS_FLAGS_IN_THREAD } RsFlagsPlace;

/* Moves the flags to ax. */
void rs_emit_save_flags(RsCode *code);

/* Puts rax back, and the flags too if they are needed. */
void rs_emit_restore_flags(RsCode *code, RsFlagsPlace place, bool are_live);

/* The same, in the registers of a thread that left with its flags in `saved_flags`. */
void rs_restore_flags(RsThread *thread);

/* Whether a node needs the flags. Until `block` is checked, it may be any code. */
bool rs_node_needs_flags(RsNode *node);

/* Counts the chord and pays for it. It then jumps to its node, unless that is to be translated right after.
 */
void rs_emit_chord(RsChord chord, RsFlagsPlace place);

/* Adds rcx to the count of an exit. */
void rs_emit_count_repeats(const RsExit *exit);

#endif
