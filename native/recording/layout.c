/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-or-later */
#include "layout.h"

#include <elf.h>

static const char PLATFORM[] = "x86_64";

/* Without a vDSO, reading a clock is a system call, which can be noted. */
static const uint8_t TYPES[] = {AT_HWCAP, AT_PAGESZ, AT_CLKTCK, AT_PHDR,   AT_PHENT,    AT_PHNUM,
                                AT_BASE,  AT_FLAGS,  AT_ENTRY,  AT_UID,    AT_EUID,     AT_GID,
                                AT_EGID,  AT_SECURE, AT_RANDOM, AT_EXECFN, AT_PLATFORM, AT_NULL};

static size_t text_bytes(const char *const *texts, size_t *count)
{
    size_t size = 0;
    for (; *texts; texts++, ++*count)
        size += strlen(*texts) + 1;
    return size;
}

/* Returns the size of the whole, and gives that of the words, which come first. */
static size_t measure(const RsStart *start, size_t *word_bytes)
{
    size_t words = 3 + 2 * sizeof TYPES;
    size_t size = text_bytes(start->arguments, &words) + text_bytes(start->environment, &words) +
                  strlen(start->program) + 1 + sizeof PLATFORM + sizeof start->random;
    *word_bytes = words * sizeof(uint64_t);
    return RS_ROUND_UP(*word_bytes + size + sizeof(uint64_t), 16);
}

size_t rs_start_stack_bytes(const RsStart *start)
{
    size_t word_bytes;
    return measure(start, &word_bytes);
}

/* A stack that is put together aside. */
typedef struct {
    uint8_t *image;
    uint64_t address; /* that its first byte will have */
    size_t words, text_at;
} Draft;

static uint64_t put_word(Draft *draft, uint64_t word)
{
    ((uint64_t *)draft->image)[draft->words++] = word;
    return draft->address + draft->words * sizeof word;
}

static uint64_t put_bytes(Draft *draft, const void *bytes, size_t size)
{
    memcpy(draft->image + draft->text_at, bytes, size);
    draft->text_at += size;
    return draft->address + draft->text_at - size;
}

/* Returns the address of the next word. */
static uint64_t put_texts(Draft *draft, const char *const *texts)
{
    for (; *texts; texts++)
        put_word(draft, put_bytes(draft, *texts, strlen(*texts) + 1));
    return put_word(draft, 0);
}

RsStartStack rs_write_start_stack(const RsStart *start, uint64_t end)
{
    size_t word_bytes, size = measure(start, &word_bytes), argument_count = 0;
    Draft draft = {.image = rs_alloc(size, 1), .address = end - size, .text_at = word_bytes};
    RsStartStack stack = {.pointer = draft.address};
    uint64_t auxiliary[RS_AUXILIARY_TYPES];
    memcpy(auxiliary, start->auxiliary, sizeof auxiliary);
    auxiliary[AT_NULL] = 0;
    auxiliary[AT_RANDOM] = stack.random = put_bytes(&draft, start->random, sizeof start->random);
    auxiliary[AT_PLATFORM] = put_bytes(&draft, PLATFORM, sizeof PLATFORM);

    text_bytes(start->arguments, &argument_count);
    put_word(&draft, argument_count);
    stack.argument_text = draft.address + draft.text_at;
    stack.environment = put_texts(&draft, start->arguments);
    stack.environment_text = draft.address + draft.text_at;
    stack.auxiliary = put_texts(&draft, start->environment);
    auxiliary[AT_EXECFN] = stack.text_end = put_bytes(&draft, start->program, strlen(start->program) + 1);
    for (size_t i = 0; i < sizeof TYPES; i++) {
        put_word(&draft, TYPES[i]);
        stack.auxiliary_end = put_word(&draft, auxiliary[TYPES[i]]);
    }
    memcpy((void *)draft.address, draft.image, size);
    rs_free(draft.image);
    return stack;
}
