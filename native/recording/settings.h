/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-or-later */
/* The options that both engines take. */
#ifndef RS_SETTINGS_H
#define RS_SETTINGS_H

#include "host.h"

typedef struct {
    const char *folder;
    int64_t journal_fd;   /* inherited; see journal.h */
    int64_t continues_us; /* the start of the process that became this one by an exec, or 0 */
    int64_t interval_instructions;
    int64_t skip_instructions;
    int64_t length_instructions; /* 0 for no limit */
    const char *from_function;
    bool has_memory_detail;
    RsMachine machine; /* --machine gives its numbers in order */
    bool second_core;
} RsSettings;

extern RsSettings rs_settings;

/* Whether `argument` is one of them. It must stay in place. */
bool rs_settings_read(const char *argument);

/* What follows `name`, or NULL if this is another option. */
const char *rs_option_value(const char *argument, const char *name);

/* Reads a decimal number, and moves past it and a comma. */
uint64_t rs_next_number(const char **text);

#endif
