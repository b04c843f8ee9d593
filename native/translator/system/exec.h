/* Follows an exec by starting the translator again, on the new program. */
#ifndef RS_EXEC_H
#define RS_EXEC_H

#include "thread.h"

/* `options` are those that the next translator gets too. They end in NULL. */
void rs_exec_init(const char *const *options);

/* Whether the limits on memory let a translator start. */
bool rs_has_room_to_start(void);

/* As execveat. A program that cannot be followed runs unrecorded. */
int64_t rs_exec(RsThread *thread, int folder, uint64_t path, uint64_t arguments, uint64_t environment,
                int flags);

#endif
