/* Joins nodes. Each edge is made when it is first taken, and its target is translated then. */
#ifndef RS_LINKS_H
#define RS_LINKS_H

#include "probes.h"

/* A node that is not exact may run this many instructions past the end of the budget. */
enum { RS_MAX_DEPTH = 200 };

/* A jump out of the node that is being translated. Returns its link. */
uint32_t rs_emit_link(uint32_t from, RsCondition condition, RsExitKind kind, uint32_t completed,
                      uint64_t target);

/* The last jumps of a node, which the edge that is taken first may replace, so as to fall through. */
void rs_emit_last_link(uint32_t from, RsExitKind kind, uint32_t completed, uint64_t target);
void rs_emit_branch(uint32_t from, RsCondition condition, uint64_t target, uint64_t next_address);

RsExit *rs_exit_of(RsLink *link);

/* These return the node that the edge leads to, or 0 if no instruction can run there. */
uint32_t rs_link(uint32_t link);

/* The node to enter from the translator. */
uint32_t rs_node_for(uint64_t address, bool is_exact);

/* The block that starts there, without translating it; or NULL. */
const RsBlock *rs_block_at(uint64_t address);

/* For lookups.c. The first finds or starts a node. The second emits the edge, and the node if it is new. */
uint32_t rs_prepare_node(uint64_t address, bool is_exact);
void rs_emit_edge(uint32_t from, const RsExit *exit, uint32_t to, RsFlagsPlace place);

/* Whether the code from here on may be overwritten. */
bool rs_is_last_code(const uint8_t *end);

/* For a node whose code has changed. */
void rs_unlink_node(uint32_t node);

#endif
