#include "base/memory.h"

#include "base/log.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void *or_abort(void *block)
{
    if (UNLIKELY(block == NULL)) {
        log_error("out of memory");
        abort();
    }
    return block;
}

void *memory_alloc(size_t size)
{
    return or_abort(malloc(MAX(size, 1)));
}

void *memory_zeroed(size_t count, size_t size)
{
    if (count == 1 && size <= KIB) { /* calloc() would not use the thread's cache of blocks. */
        void *block = memory_alloc(size);
        explicit_bzero(block, size); /* Compilers turn malloc() and memset() back into it. */
        return block;
    }
    return or_abort(calloc(MAX(count, 1), MAX(size, 1)));
}

void *memory_resize(void *block, size_t size)
{
    return or_abort(realloc(block, MAX(size, 1)));
}

char *memory_strdup(const char *text)
{
    return or_abort(strdup(text));
}

char *memory_printf(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return or_abort(length < 0 ? NULL : text);
}
