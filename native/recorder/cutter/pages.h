/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The pages that one window has touched. Each is logged as it was before the first touch, and from then on so
 * is what system calls do to it. */
#ifndef RS_PAGES_H
#define RS_PAGES_H

#include "records.h"

enum { RS_PAGE_SLOTS = 1024 };

typedef struct RsPage RsPage;

typedef struct {
    RsRecords *records;
    VgHashTable *table;
    RsPage *slots[RS_PAGE_SLOTS]; /* a direct-mapped cache in front of the table */
    Bool is_closing;
} RsPages;

typedef enum { RS_FETCHED, RS_LOADED, RS_STORED } RsUse;

void rs_pages_init(RsPages *pages, RsRecords *records);
void rs_pages_deinit(RsPages *pages);

/* Before a store. A load or a fetch may be told later, but before the next system call. */
void rs_pages_use(RsPages *pages, Addr address, SizeT size, RsUse use);

/* The `call`th system call wrote these bytes, or put other pages in their place. */
void rs_pages_written(RsPages *pages, Addr address, SizeT size, ULong call);
void rs_pages_replaced(RsPages *pages, Addr address, SizeT size, ULong call);

void rs_pages_write_ending(RsPages *pages);

#endif
