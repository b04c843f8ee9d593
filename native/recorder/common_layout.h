/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Starts a program as the translator would (layout.h), in place of what Valgrind has set up. On x86-64. */
#ifndef RS_COMMON_LAYOUT_H
#define RS_COMMON_LAYOUT_H

/* The environment loses Valgrind's own variables, so nothing is preloaded. */
void rs_take_common_layout(void);

#endif
