/* Keeps a process's own two descriptors, of the journal and of its file, out of the program's way. */
#ifndef RS_DESCRIPTORS_H
#define RS_DESCRIPTORS_H

#include "process_file.h"

/* Such a number is closed, as far as the program can tell. */
bool rs_is_hidden(int fd);

/* Moves ours, if the program is about to take its number. */
void rs_vacate_descriptor(int fd);

int64_t rs_close_range(uint32_t first, uint32_t last, int flags);

/* Whether the descriptor has a path. */
bool rs_path_of(int fd, char path[PATH_MAX]);

#endif
