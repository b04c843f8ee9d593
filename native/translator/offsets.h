/* What switch.S knows of RsThread. thread.c checks these against the structure. */
#ifndef RS_OFFSETS_H
#define RS_OFFSETS_H

#define RS_AT_REGISTERS 0
#define RS_AT_FLAGS 128
#define RS_AT_FS 136
#define RS_AT_RESUME 144
#define RS_AT_OWN_STACK 152
#define RS_AT_SIGNAL 160
#define RS_AT_VECTORS 1024

/* x87, SSE, AVX and AVX-512: all that the translator's own code may change. */
#define RS_SAVED_FEATURES 0xe7

/* Results of rs_interruptible_call, from the range that the kernel keeps to itself. */
#define RS_CALL_RESTARTS (-512)
#define RS_CALL_NOT_STARTED (-513)
#define RS_CALL_HAS_NO_RESULT (-514) /* only from rs_sigreturn */

#endif
