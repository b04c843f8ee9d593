/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-or-later */
/* The recording side of chance.h. Its notes may be secrets, so they go to the recording's private file. */
#ifndef RS_CHANCE_NOTES_H
#define RS_CHANCE_NOTES_H

#include "process_file.h"

/* Those since the last call. */
void rs_chance_notes_write(void);

void rs_chance_notes_forget(RsProcessFile *file);

#endif
