/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Shortcuts for hot returns and computed jumps.
 *
 * Each of these costs a hash look-up here and another in Valgrind's dispatcher. Once a block has paid that
 * often, it is translated again to compare its target with the usual ones, and to jump straight to them. */
#ifndef RS_SHORTCUTS_H
#define RS_SHORTCUTS_H

#include "translations.h"

void rs_shortcuts_observe(RsExit *exit, ULong count);

/* Plans the shortcuts that have become worthwhile. No translated code may be running. */
void rs_shortcuts_update(void);

#endif
