/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-or-later */
#include "settings.h"

RsSettings rs_settings = {.second_core = true};

const char *rs_option_value(const char *argument, const char *name)
{
    return rs_starts_with(argument, name) ? argument + strlen(name) : NULL;
}

uint64_t rs_next_number(const char **text)
{
    uint64_t number = 0;
    for (; **text >= '0' && **text <= '9'; ++*text)
        number = 10 * number + (**text - '0');
    *text += **text == ',';
    return number;
}

static bool read_number(const char *argument, const char *name, int64_t *number)
{
    const char *value = rs_option_value(argument, name);
    if (value)
        *number = rs_next_number(&value);
    return value != NULL;
}

static void read_machine(const char *text)
{
    uint32_t numbers[sizeof(RsMachine) / sizeof(uint32_t)];
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        numbers[i] = rs_next_number(&text);
    memcpy(&rs_settings.machine, numbers, sizeof numbers);
    rs_settings.has_memory_detail = true;
}

bool rs_settings_read(const char *argument)
{
    const char *value;
    if ((value = rs_option_value(argument, "--machine=")))
        read_machine(value);
    else if ((value = rs_option_value(argument, "--folder=")))
        rs_settings.folder = value;
    else if ((value = rs_option_value(argument, "--from-function=")))
        rs_settings.from_function = value;
    else if ((value = rs_option_value(argument, "--second-core=")))
        rs_settings.second_core = !rs_equals(value, "no");
    return value || read_number(argument, "--journal-fd=", &rs_settings.journal_fd) ||
           read_number(argument, "--continues=", &rs_settings.continues_us) ||
           read_number(argument, "--interval=", &rs_settings.interval_instructions) ||
           read_number(argument, "--skip=", &rs_settings.skip_instructions) ||
           read_number(argument, "--length=", &rs_settings.length_instructions);
}
