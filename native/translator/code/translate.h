/* Turns one block into code that does the same from the cache. */
#ifndef RS_TRANSLATE_H
#define RS_TRANSLATE_H

#include "cache.h"
#include "decode.h"

/* Emits the node's code, with none of its edges. */
void rs_translate(uint32_t node, const RsDecoded *decoded);

/* Gives a thread that faulted in `node` the program's registers, and returns how many instructions it
 * completed. That is -1 if it was still checking for a change. */
int32_t rs_undo_translation(RsThread *thread, const RsNode *node, uint64_t code_address);

#endif
