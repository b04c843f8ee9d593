/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "pages.h"

#include "words.h"

#include "pub_tool_vkiscnums.h"

enum { PAGE_BITS = 12, PAGE_BYTES = 1 << PAGE_BITS };

struct RsPage {
    struct RsPage *next; /* these two make it a VgHashNode */
    UWord number;
    ULong used, stored, unsettled; /* a bit for each line; the last are those that changed while closing */
    ULong replaced_by;             /* a system call whose result is not logged yet, or 0 */
    Bool is_logged;
};

void rs_pages_init(RsPages *pages, RsRecords *records)
{
    *pages = (RsPages){.records = records, .table = VG_(HT_construct)("runshape.pages")};
}

void rs_pages_deinit(RsPages *pages)
{
    VG_(HT_destruct)(pages->table, rs_free);
}

/* The kernel reads the mask before it rejects the request. Valgrind's own map will not do: it does not know
 * where a mapped file ends. */
static Bool is_readable(Addr page)
{
    SysRes result = VG_(do_syscall)(__NR_rt_sigprocmask, ~0UL, page, 0, sizeof(vki_sigset_t), 0, 0, 0, 0);
    return page && sr_Err(result) != VKI_EFAULT;
}

/* Of an access within one page. */
static ULong lines_of(Addr first, Addr last)
{
    return (~0ULL << (first >> RS_LINE_BITS & 63)) & (~0ULL >> (63 - (last >> RS_LINE_BITS & 63)));
}

/* A page that cannot be read is stack that is about to be made, if it is stored to. Otherwise it was not
 * really touched. */
static void bring_up_to_date(RsPages *pages, RsPage *page, RsUse use)
{
    static const UChar zeros[PAGE_BYTES];
    Addr start = page->number << PAGE_BITS;
    const void *bytes = is_readable(start) ? (void *)start : use == RS_STORED ? zeros : NULL;
    if (!bytes)
        return;
    if (page->is_logged)
        rs_record(pages->records, RS_CALL_WRITE, start, page->replaced_by, bytes, PAGE_BYTES);
    else
        rs_record(pages->records, RS_PAGE, start, 0, bytes, PAGE_BYTES);
    page->is_logged = True;
    page->replaced_by = 0;
}

static RsPage *page_of(RsPages *pages, UWord number)
{
    RsPage **slot = &pages->slots[number % RS_PAGE_SLOTS];
    if (*slot && (*slot)->number == number)
        return *slot;
    *slot = VG_(HT_lookup)(pages->table, number);
    if (!*slot) {
        *slot = rs_alloc(1, sizeof **slot);
        (*slot)->number = number;
        VG_(HT_add_node)(pages->table, *slot);
    }
    return *slot;
}

void rs_pages_use(RsPages *pages, Addr address, SizeT size, RsUse use)
{
    for (Addr end = address + size, last; address < end; address = last + 1) {
        last = VG_MIN(end - 1, address | (PAGE_BYTES - 1));
        RsPage *page = page_of(pages, address >> PAGE_BITS);
        if (RS_UNLIKELY(!page->is_logged || page->replaced_by))
            bring_up_to_date(pages, page, use);
        ULong lines = lines_of(address, last);
        page->used |= use == RS_FETCHED ? 0 : lines;
        page->stored |= use == RS_STORED ? lines : 0;
        page->unsettled |= use == RS_STORED && pages->is_closing ? lines : 0;
    }
}

/* A page that is not logged yet will be with the change in it. A checkpoint copies whole words. */
void rs_pages_written(RsPages *pages, Addr address, SizeT size, ULong call)
{
    Addr end = VG_ROUNDUP(address + size, sizeof(ULong)), last;
    for (address = VG_ROUNDDN(address, sizeof(ULong)); address < end; address = last + 1) {
        last = VG_MIN(end - 1, address | (PAGE_BYTES - 1));
        RsPage *page = VG_(HT_lookup)(pages->table, address >> PAGE_BITS);
        if (!page || !page->is_logged)
            continue;
        page->unsettled |= pages->is_closing ? lines_of(address, last) : 0;
        if (page->replaced_by)
            page->replaced_by = call;
        else if (is_readable(page->number << PAGE_BITS))
            rs_record(pages->records, RS_CALL_WRITE, address, call, (void *)address, last + 1 - address);
    }
}

static void replace(RsPages *pages, RsPage *page, ULong call)
{
    if (!page)
        return;
    page->replaced_by = call;
    page->unsettled |= pages->is_closing ? ~0ULL : 0;
}

/* The new contents are logged only if they are touched. */
void rs_pages_replaced(RsPages *pages, Addr address, SizeT size, ULong call)
{
    UWord first = address >> PAGE_BITS, last = (address + size - 1) >> PAGE_BITS;
    if (!size)
        return;
    if (last - first < VG_(HT_count_nodes)(pages->table)) {
        for (UWord number = first; number <= last; number++)
            replace(pages, VG_(HT_lookup)(pages->table, number), call);
        return;
    }
    VG_(HT_ResetIter)(pages->table);
    for (RsPage *page; (page = VG_(HT_Next)(pages->table));)
        replace(pages, first <= page->number && page->number <= last ? page : NULL, call);
}

void rs_pages_write_ending(RsPages *pages)
{
    VG_(HT_ResetIter)(pages->table);
    for (RsPage *page; (page = VG_(HT_Next)(pages->table));) {
        Addr start = page->number << PAGE_BITS;
        ULong settled = page->stored & ~page->unsettled;
        rs_record(pages->records, RS_USED_PAGE, start, page->used, NULL, 0);
        if (settled && !page->replaced_by && is_readable(start))
            rs_record(pages->records, RS_FINAL_PAGE, start, settled, (void *)start, PAGE_BYTES);
    }
}
