/* Memory for one shard's entries: pieces of a few sizes, cut from an arena and used again once they
 * are freed. It has no lock and no header on a piece, and is freed all at once. Zeroed, it is
 * empty and ready. One thread at a time. */
#pragma once

#include "base/arena.h"

typedef struct Slabs {
    Arena arena;
    struct FreePiece **free; /* For each size; NULL until the first piece is freed. */
    struct LargePiece *large;
    size_t size;      /* Of the pieces in use. */
    size_t free_size; /* Of those that wait to be used again. */
} Slabs;

/* What a piece of this size really holds. */
size_t slabs_room(size_t size);
/* 8-byte aligned. */
void *slabs_alloc(Slabs *slabs, size_t size);
/* `size` is anything from what was asked for up to its room. */
void slabs_free(Slabs *slabs, void *piece, size_t size);
/* This may also be called on a copy, in place of the original. */
void slabs_deinit(Slabs *slabs);
