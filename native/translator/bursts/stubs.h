/* The code that a burst runs between the program's own instructions.
 *
 * r11, which programs use least, is the cursor: the place in the log of the present unit. The program's own
 * r11 is in the log, but for the stretches that use it. */
#ifndef RS_BURSTS_STUBS_H
#define RS_BURSTS_STUBS_H

#include "cache.h"
#include "code/instruction.h"

#define RS_CURSOR RS_R11

/* It marks each change of where the program is, and of which registers are saved. */
typedef struct {
    RsCache *cache;
    uint64_t address;
    uint32_t saved;
} RsEmitter;

void rs_emit_at(RsEmitter *out, uint64_t address);

/* Once, at the start of the code. The trap is a system call, which the tracer skips. The entry follows it,
 * and takes the cursor and all other registers from the log. */
void rs_emit_trap(RsCache *cache);

/* Starts a unit. Indirect branches arrive at its check, which jumps on unless the unit is their target. */
RsEmitter rs_emit_check(RsCache *cache, RsUnit *unit);

/* Whether the cursor can be advanced and tested just before this instruction, which overwrites the same
 * flags. */
bool rs_hides_test(const RsInstruction *instruction);

/* Each unit has one of these before its first branch. The second returns the end of its jump for a full log.
 */
void rs_emit_advance(RsEmitter *out);
uint8_t *rs_emit_advance_and_test(RsEmitter *out);

void rs_emit_instruction(RsEmitter *out, const RsInstruction *instruction);

/* Each logs a run that it may end. Until it is linked, the branch goes to the trap. */
void rs_emit_exit(RsEmitter *out, RsCondition condition, uint32_t run);
void rs_emit_call(RsEmitter *out, const RsInstruction *call, uint32_t run);
void rs_emit_indirect_branch(RsEmitter *out, const RsInstruction *branch, uint32_t run);

#endif
