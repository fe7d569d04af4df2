/* A typed, growing array: `typedef List(int) IntList;`. A zeroed list is empty and ready.
 * A list lives on the heap (list_push, list_deinit) or in one arena (list_push_in), never both.
 * The macros evaluate `list` and `index` more than once; `item` must not point into the list. */
#pragma once

#include "base/arena.h"
#include "base/memory.h"

#define List(type)              \
    struct {                    \
        type *items;            \
        size_t count, capacity; \
    }

#define list_push(list, item) list_push_in(NULL, list, item)
#define list_push_in(arena, list, item)                                                     \
    ((list)->items = list_make_room(arena, (void *)(list)->items, (list)->count,            \
                                    &(list)->capacity, sizeof(__typeof__(*(list)->items))), \
     (list)->items[(list)->count] = (item), (void)(list)->count++)
/* The item at an index that was worked out elsewhere, and must be within the list. */
#define list_at(list, index) \
    (*(INVARIANT((list)->items != NULL && (size_t)(index) < (list)->count), &(list)->items[index]))
/* A loop in which `item` points to each in turn. */
#define list_each(item, list)                                \
    for (__typeof__(*(list)->items) *(item) = (list)->items; \
         (item) != NULL && (item) < (list)->items + (list)->count; (item)++)
/* Keeps the order of the rest. */
#define list_remove(list, index)                                         \
    ((void)memmove((list)->items + (index), (list)->items + (index) + 1, \
                   (--(list)->count - (index)) * sizeof(__typeof__(*(list)->items))))
#define list_deinit(list) (free((void *)(list)->items), (void)memset(list, 0, sizeof *(list)))

static inline void *list_make_room(Arena *arena, void *items, size_t count, size_t *capacity,
                                   size_t item_size)
{
    if (LIKELY(items != NULL && count < *capacity))
        return items;
    *capacity = MAX(count * 2, 4);
    if (arena == NULL)
        return memory_resize(items, *capacity * item_size);
    void *moved = arena_alloc(arena, *capacity * item_size);
    return items == NULL ? moved : memcpy(moved, items, count * item_size);
}
