/* A binary heap, least first, whose owner provides the room. */
#ifndef RS_FLOW_HEAP_H
#define RS_FLOW_HEAP_H

#include <stdbool.h>
#include <stdint.h>

struct rs_ranked {
    int64_t key, item;
};

struct rs_heap {
    struct rs_ranked *items;
    int64_t size;
};

static inline bool rs_is_before(struct rs_ranked a, struct rs_ranked b)
{
    return a.key < b.key || (a.key == b.key && a.item < b.item);
}

static inline void rs_heap_push(struct rs_heap *heap, struct rs_ranked added)
{
    int64_t at = heap->size++;
    for (; at && rs_is_before(added, heap->items[(at - 1) / 2]); at = (at - 1) / 2)
        heap->items[at] = heap->items[(at - 1) / 2];
    heap->items[at] = added;
}

static inline struct rs_ranked rs_heap_pop(struct rs_heap *heap)
{
    struct rs_ranked *items = heap->items, top = items[0], last = items[--heap->size];
    int64_t at = 0;
    for (int64_t child; (child = 2 * at + 1) < heap->size; at = child) {
        child += child + 1 < heap->size && rs_is_before(items[child + 1], items[child]);
        if (!rs_is_before(items[child], last))
            break;
        items[at] = items[child];
    }
    items[at] = last;
    return top;
}

#endif
