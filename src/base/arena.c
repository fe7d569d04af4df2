#include "base/arena.h"

#include "base/memory.h"

#include <ctype.h>
#include <sanitizer/asan_interface.h>
#include <stdarg.h>
#include <stdio.h>

/* Many arenas never need more, and glibc keeps blocks of this size at hand for each thread. */
#define FIRST_BLOCK_SIZE ((size_t)1008)
#define SECOND_BLOCK_SIZE (4 * KIB)
#define LARGEST_KEPT_BLOCK_SIZE MIB

struct ArenaBlock {
    ArenaBlock *older;
    size_t size;
    char data[];
};

static ArenaBlock *take_spare(Arena *arena, size_t size)
{
    for (ArenaBlock **link = &arena->spare; *link != NULL; link = &(*link)->older) {
        ArenaBlock *block = *link;
        if (block->size >= size) {
            *link = block->older;
            return block;
        }
    }
    return NULL;
}

static __attribute__((noinline)) void open_block(Arena *arena, size_t needed)
{
    ArenaBlock *block = take_spare(arena, needed);
    if (block == NULL) {
        /* Powers of two, so that slowly growing requests do not each leave a spare behind. */
        size_t size =
            arena->size == 0 && needed <= FIRST_BLOCK_SIZE ? FIRST_BLOCK_SIZE : SECOND_BLOCK_SIZE;
        while (size < MAX(needed, arena->size) && size < LARGEST_KEPT_BLOCK_SIZE)
            size *= 2;
        size = MAX(size, needed);
        block = memory_alloc(sizeof *block + size);
        block->size = size;
        ASAN_POISON_MEMORY_REGION(block->data, size);
    }
    block->older = arena->current;
    arena->current = block;
    arena->size += block->size;
    arena->next = block->data;
    arena->end = block->data + block->size;
}

void *arena_alloc(Arena *arena, size_t size)
{
    size_t padded = (size + 7) & ~(size_t)7;
    if (UNLIKELY(arena->next == NULL || padded > (size_t)(arena->end - arena->next)))
        open_block(arena, padded);
    char *data = arena->next;
    arena->next += padded;
    ASAN_UNPOISON_MEMORY_REGION(data, size);
    return data;
}

void *arena_zeroed(Arena *arena, size_t size)
{
    return memset(arena_alloc(arena, size), 0, size);
}

void *arena_copy(Arena *arena, const void *data, size_t size)
{
    void *copy = arena_alloc(arena, size);
    return size == 0 ? copy : memcpy(copy, data, size);
}

Slice arena_slice(Arena *arena, Slice bytes)
{
    return (Slice){arena_copy(arena, bytes.data, bytes.length), bytes.length};
}

Slice arena_join(Arena *arena, Slice first, Slice second)
{
    char *joined = arena_alloc(arena, first.length + second.length);
    if (first.length > 0)
        memcpy(joined, first.data, first.length);
    if (second.length > 0)
        memcpy(joined + first.length, second.data, second.length);
    return (Slice){joined, first.length + second.length};
}

char *arena_strdup(Arena *arena, const char *text)
{
    return text == NULL ? NULL : arena_text(arena, slice_of(text));
}

char *arena_text(Arena *arena, Slice text)
{
    char *copy = arena_alloc(arena, text.length + 1);
    if (text.length > 0)
        memcpy(copy, text.data, text.length);
    copy[text.length] = '\0';
    return copy;
}

char *arena_upper(Arena *arena, const char *text)
{
    char *copy = arena_strdup(arena, text);
    for (char *letter = copy; *letter != '\0'; letter++)
        *letter = (char)toupper((unsigned char)*letter);
    return copy;
}

char *arena_printf(Arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);

    char *text = arena_alloc(arena, size);
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

ArenaMark arena_mark(const Arena *arena)
{
    return (ArenaMark){arena->current, arena->next};
}

void arena_rewind(Arena *arena, ArenaMark mark)
{
    while (arena->current != mark.block) {
        ArenaBlock *block = arena->current;
        arena->current = block->older;
        arena->size -= block->size;
        if (block->size > LARGEST_KEPT_BLOCK_SIZE) {
            free(block);
            continue;
        }
        ASAN_POISON_MEMORY_REGION(block->data, block->size);
        block->older = arena->spare;
        arena->spare = block;
    }
    arena->next = mark.next;
    arena->end = mark.block == NULL ? NULL : mark.block->data + mark.block->size;
    ASAN_POISON_MEMORY_REGION(arena->next, (size_t)(arena->end - arena->next));
}

void arena_reset(Arena *arena)
{
    arena_rewind(arena, (ArenaMark){0});
}

void arena_deinit(Arena *arena)
{
    arena_reset(arena);
    while (arena->spare != NULL)
        free(take_spare(arena, 0));
}
