/* Returns, and indirect jumps and calls. The program's stack holds its own return addresses, so unwinding and
 * `longjmp` work unchanged.
 *
 * Each target of each such branch has a test, which is followed by its edge. The first test comes right after
 * the branch. The others are found through a hash table of that branch's own. */
#ifndef RS_LOOKUPS_H
#define RS_LOOKUPS_H

#include "cache.h"

/* Ends a node. The target is in rcx, which has been borrowed. */
void rs_emit_lookup(uint32_t node, RsExitKind kind);

RsExit *rs_lookup_exit(uint32_t node, uint64_t target);

/* Returns the target's node, or 0 if no instruction can run there. */
uint32_t rs_lookup_add(uint32_t node, uint64_t target);

#endif
