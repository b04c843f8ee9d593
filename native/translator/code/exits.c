#include "exits.h"

#include "translator.h"

RsExit *rs_block_exit(RsBlock *block, uint32_t completed, RsExitKind kind, uint64_t target)
{
    RsOwnBlock *own = (RsOwnBlock *)block->own;
    for (size_t i = 0; i < RS_LENGTH(own->first_exits); i++) {
        if (!own->first_exits[i])
            own->first_exits[i] = rs_exit_new(block, completed, kind, target)->id;
        RsExit *exit = rs_exits[own->first_exits[i]];
        if (exit->target_address == target && exit->kind == kind && exit->instructions == completed &&
            rs_same_location(exit->target, rs_locate(target)))
            return exit;
    }
    return rs_exit_intern(block, completed, kind, target);
}
