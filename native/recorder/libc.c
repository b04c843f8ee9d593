/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A tool has no C library. These stand in for the parts that native/recording uses. */
#include "recorder.h"

/* Some builds of Valgrind's core have a few of their own. */
#define WEAK __attribute__((weak))

WEAK int memcmp(const void *left, const void *right, size_t size)
{
    return VG_(memcmp)(left, right, size);
}

WEAK size_t strlen(const char *text)
{
    return VG_(strlen)(text);
}

WEAK int strcmp(const char *left, const char *right)
{
    return VG_(strcmp)(left, right);
}

WEAK int strncmp(const char *left, const char *right, size_t size)
{
    return VG_(strncmp)(left, right, size);
}

WEAK char *(strchr)(const char *text, int character)
{
    return VG_(strchr)(text, character);
}

WEAK char *(strstr)(const char *text, const char *part)
{
    return VG_(strstr)(text, part);
}

WEAK size_t strspn(const char *text, const char *characters)
{
    return VG_(strspn)(text, characters);
}

WEAK void qsort(void *array, size_t count, size_t element_bytes, int (*compare)(const void *, const void *))
{
    VG_(ssort)(array, count, element_bytes, compare);
}

WEAK int snprintf(char *text, size_t size, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    int length = VG_(vsnprintf)(text, size, format, values);
    va_end(values);
    return length;
}
