#include "state/slabs.h"

#include "base/memory.h"

#include <sanitizer/asan_interface.h>

/* Sizes go up by one grain, and then in eight steps from each power of two to the next. */
#define GRAIN_BITS 4
#define STEP_BITS 3
#define LARGEST_BITS 14
#define LARGEST_PIECE ((size_t)1 << LARGEST_BITS)
#define CLASS_COUNT ((LARGEST_BITS - GRAIN_BITS - STEP_BITS + 1) << STEP_BITS)

typedef struct FreePiece {
    struct FreePiece *next;
} FreePiece;

/* Precedes a piece that is too large for the arena. */
typedef struct LargePiece {
    struct LargePiece *next, **link;
} LargePiece;

static int step_bits(size_t size)
{
    return MAX(63 - __builtin_clzll((size - 1) | 1) - STEP_BITS, GRAIN_BITS);
}

static size_t class_of(size_t size)
{
    int bits = step_bits(size);
    return ((size_t)(bits - GRAIN_BITS) << STEP_BITS) + ((size - 1) >> bits);
}

size_t slabs_room(size_t size)
{
    return size > LARGEST_PIECE ? size : ((size - 1) | (((size_t)1 << step_bits(size)) - 1)) + 1;
}

static void *alloc_large(Slabs *slabs, size_t size)
{
    LargePiece *piece = memory_alloc(sizeof *piece + size);
    *piece = (LargePiece){slabs->large, &slabs->large};
    if (piece->next != NULL)
        piece->next->link = &piece->next;
    slabs->large = piece;
    return piece + 1;
}

static void free_large(LargePiece *piece)
{
    *piece->link = piece->next;
    if (piece->next != NULL)
        piece->next->link = piece->link;
    free(piece);
}

void *slabs_alloc(Slabs *slabs, size_t size)
{
    size = slabs_room(size);
    slabs->size += size;
    if (size > LARGEST_PIECE)
        return alloc_large(slabs, size);
    FreePiece *piece = slabs->free == NULL ? NULL : slabs->free[class_of(size)];
    if (piece == NULL)
        return arena_alloc(&slabs->arena, size);
    ASAN_UNPOISON_MEMORY_REGION(piece, size);
    slabs->free[class_of(size)] = piece->next;
    slabs->free_size -= size;
    __builtin_prefetch(piece->next);
    return piece;
}

void slabs_free(Slabs *slabs, void *piece, size_t size)
{
    size = slabs_room(size);
    slabs->size -= size;
    if (size > LARGEST_PIECE) {
        free_large((LargePiece *)piece - 1);
        return;
    }
    if (slabs->free == NULL)
        slabs->free = ARENA_ARRAY(&slabs->arena, FreePiece *, CLASS_COUNT);
    ((FreePiece *)piece)->next = slabs->free[class_of(size)];
    slabs->free[class_of(size)] = piece;
    slabs->free_size += size;
    ASAN_POISON_MEMORY_REGION(piece, size);
}

void slabs_deinit(Slabs *slabs)
{
    for (LargePiece *piece = slabs->large, *next; piece != NULL; piece = next) {
        next = piece->next;
        free(piece);
    }
    arena_deinit(&slabs->arena);
    *slabs = (Slabs){0};
}
