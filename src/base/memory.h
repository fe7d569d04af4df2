/* Heap allocation that aborts when memory runs out; release with free(). Whoever sizes an
 * allocation by input checks a limit first. Thread: any. */
#pragma once

#include "base/common.h"

#include <stdlib.h>

#define NEW(type) ((type *)memory_zeroed(1, sizeof(type)))
#define NEW_ARRAY(type, count) ((type *)memory_zeroed(count, sizeof(type)))

__attribute__((returns_nonnull)) void *memory_alloc(size_t size);
__attribute__((returns_nonnull)) void *memory_zeroed(size_t count, size_t size);
__attribute__((returns_nonnull)) void *memory_resize(void *block, size_t size);
__attribute__((returns_nonnull)) char *memory_strdup(const char *text);
__attribute__((returns_nonnull)) char *memory_printf(const char *format, ...) PRINTF_LIKE(1, 2);
