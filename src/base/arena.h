/* Memory grouped by lifetime and dropped at once. A zeroed Arena is empty and ready. Blocks are
 * 8-byte aligned. One thread at a time. */
#pragma once

#include "base/slice.h"

typedef struct ArenaBlock ArenaBlock;

typedef struct Arena {
    char *next, *end;
    ArenaBlock *current; /* Heads the blocks in use, newest first. */
    ArenaBlock *spare;   /* Rewound blocks, kept for reuse. */
    size_t size;         /* Bytes in the blocks in use. */
} Arena;

typedef struct ArenaMark {
    ArenaBlock *block;
    char *next;
} ArenaMark;

#define ARENA_NEW(arena, type) ((type *)arena_zeroed(arena, sizeof(type)))
#define ARENA_ARRAY(arena, type, count) \
    ((type *)arena_zeroed(arena, sizeof(type) * (size_t)(count)))

__attribute__((returns_nonnull)) void *arena_alloc(Arena *arena, size_t size);
__attribute__((returns_nonnull)) void *arena_zeroed(Arena *arena, size_t size);
__attribute__((returns_nonnull)) void *arena_copy(Arena *arena, const void *data, size_t size);
/* Copies of the bytes; `data` is never NULL. */
Slice arena_slice(Arena *arena, Slice bytes);
Slice arena_join(Arena *arena, Slice first, Slice second);
/* These four return terminated text. arena_strdup passes NULL through. */
char *arena_strdup(Arena *arena, const char *text);
char *arena_text(Arena *arena, Slice text);
char *arena_upper(Arena *arena, const char *text); /* In ASCII. */
char *arena_printf(Arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);

ArenaMark arena_mark(const Arena *arena);
/* Drops all that was allocated since the mark, keeping the memory for reuse. */
void arena_rewind(Arena *arena, ArenaMark mark);
void arena_reset(Arena *arena);
/* Returns all memory; the arena is then empty and ready again. */
void arena_deinit(Arena *arena);
