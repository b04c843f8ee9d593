/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The recorder's side of chance.h. Its notes may be secrets, so they go to the recording's private file. */
#ifndef RS_CHANCE_NOTES_H
#define RS_CHANCE_NOTES_H

/* Before the process ends or execs; and in the child of a fork, whose notes so far are its parent's. */
void rs_chance_notes_write(void);
void rs_chance_notes_forget(void);

#endif
