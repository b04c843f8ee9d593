/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which file each address of the guest comes from. QEMU maps the guest's files as the host's kernel shows. */
#ifndef RS_QEMU_MAPPINGS_H
#define RS_QEMU_MAPPINGS_H

#include "modules.h"
#include "output.h"

/* What the host's addresses are above the guest's. */
extern uint64_t rs_guest_base;

void rs_mappings_have_changed(void);

/* Replaces `text`, and puts a NUL after it. */
void rs_read_file(const char *path, RsBuffer *text);

#endif
