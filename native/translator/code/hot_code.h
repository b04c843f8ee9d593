/* Translates hot code again, once its counts are known.
 *
 * At first, the tree edges and the fall-throughs are the edges that happened to be taken first. Now they
 * become the commonest, by growing each tree along its heaviest edge (Prim), and the hot code comes to lie
 * together. The old nodes stay, and forward to the new. */
#ifndef RS_HOT_CODE_H
#define RS_HOT_CODE_H

#include "thread.h"

/* For what has been collected from a thread. */
void rs_hot_code_note(const RsTally *tally);

/* After a thread has executed some more. Now and then, this stops the world. */
void rs_hot_code_review(RsThread *thread, int64_t instructions);

#endif
