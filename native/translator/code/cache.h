/* Translated code, and the graph that it forms. A node is one translation of a block. */
#ifndef RS_CACHE_H
#define RS_CACHE_H

#include "emit.h"
#include "exits.h"
#include "thread.h"

/* Where Valgrind keeps its tools, so no program that both engines run needs these addresses. */
#define RS_CACHE_START 0x58000000UL
#define RS_CACHE_END 0x78000000UL

#define RS_IN_THREAD(member) rs_at_gs(offsetof(RsThread, member))

/* Why translated code left. With each goes the number of a node, unless a comment says otherwise. */
typedef enum {
    RS_TRAP_UNLINKED, /* a link */
    RS_TRAP_SPENT,    /* at the node's start */
    RS_TRAP_NEW_TARGET,
    RS_TRAP_CHANGED,
    RS_TRAP_SYSCALL,
    RS_TRAP_ASSIST, /* an assist */
    RS_TRAP_FAULT,  /* nothing */
    RS_TRAP_KINDS = 8
} RsTrap;

typedef enum { RS_UNKNOWN, RS_DEAD, RS_LIVE } RsLiveness;

typedef struct {
    RsBlock *block;
    uint8_t *code;
    uint32_t first_mark, first_link;
    uint32_t depth;      /* the instructions on the way from its tree's root */
    uint32_t lookup;     /* if it ends in an indirect branch */
    uint32_t incoming;   /* the latest link to it, if it may change */
    uint32_t spent_trap; /* an address, once there is one */
    uint8_t link_count;
    bool is_hot;              /* see hot_code.h */
    bool leads_to_changeable; /* so a link of its may be undone */
    uint8_t flags;            /* an RsLiveness, at its start */
    bool is_exact;            /* it is in no tree, so it leaves at the very block where the budget ends */
    bool may_change;          /* it starts by checking that it has not */
    bool repeats_at_once;     /* it is a `rep`, whose repeats are counted beforehand */
} RsNode;

/* One for each instruction of a node, to undo what the translator was doing when that faulted. */
typedef struct {
    uint16_t end;               /* bytes from the node's start */
    uint8_t spilled[RS_SPILLS]; /* the register that each slot holds, or RS_NO_REGISTER */
} RsMark;

/* A way out of a node to a known address. It leaves translated code until it is linked. */
typedef struct {
    uint64_t target;
    uint32_t from;
    uint32_t jump_end, trap; /* addresses */
    uint32_t next_incoming;
    uint32_t exit;           /* once it has been taken */
    uint8_t kind, completed; /* of its exit */
    bool is_linked;
} RsLink;

/* The edge that leads to a node for free, if there is one; see counts.h. */
typedef struct {
    uint32_t parent, exit;
} RsTreeEdge;

/* An edge with a counter. */
typedef struct {
    uint32_t from, to, exit;
} RsChord;

/* Each array is numbered from 1, and never moves. */
typedef struct {
    RsCode hot, cold;
    uint8_t *data;
    RsNode *nodes;
    RsTreeEdge *tree_edges; /* by node */
    RsMark *marks;
    RsLink *links;
    RsChord *chords;
    uint32_t node_count, mark_count, link_count, chord_count;
    uint32_t generation; /* of those numbers */
} RsCodeCache;

extern RsCodeCache rs_cache;

/* The first only asks for the memory, and tells whether it got it. */
bool rs_cache_map(void);
void rs_cache_init(void);

/* Whether another node and edge might not fit. */
bool rs_cache_is_full(void);

/* Stops the world, collects all counts and forgets all translations. */
void rs_cache_flush(void);

/* Room that translated code can read by a fixed address. It lasts until a flush. */
void *rs_cache_data(size_t size_bytes);

/* Where the number of the node to enter for an address is kept; 0 if there is none. Valid until the next
 * call. */
uint32_t *rs_node_at(uint64_t address, bool is_exact);

/* The node whose code holds this address. */
uint32_t rs_node_holding(uint64_t code_address);

/* Code that leaves for the translator. */
void rs_emit_trap(RsCode *code, RsTrap kind, uint32_t number);

/* The same, out of the way. Returns its start. */
uint8_t *rs_new_trap(RsTrap kind, uint32_t number);

static inline uint8_t *rs_code_at(uint32_t address)
{
    return (uint8_t *)(uint64_t)address;
}

static inline uint32_t rs_code_address(const uint8_t *code)
{
    return (uint64_t)code;
}

#endif
