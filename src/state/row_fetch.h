/* A request for the rows that a remote table has for some keys, and its answer. An operator makes
 * it, and a store's thread answers it. Either may be the last to hold it. Thread: any. */
#pragma once

#include "base/error.h"
#include "base/list.h"
#include "types/type.h"

#include <stdatomic.h>

typedef struct FetchedRow {
    size_t key; /* Its place among those asked for. */
    Slice row;  /* As row.h has it. */
} FetchedRow;

typedef struct RowFetch {
    atomic_int references;
    Arena arena; /* Holds all of the rest. It is the store's from the request until `done`. */

    const Column *columns; /* Those wanted. */
    int column_count;
    const int *key_columns; /* Among those. */
    int key_count;
    /* Key after key, the text of each of its parts as a value of row_fetch_key_type(). */
    List(Slice) keys;

    atomic_bool done;
    List(FetchedRow) rows; /* In the order of the keys. */
    const Error *failure;
} RowFetch;

/* A key may be compared with a column that is too narrow to hold it. */
static inline TypeId row_fetch_key_type(TypeId column)
{
    return type_is_integer(column) ? TYPE_BIGINT : column == TYPE_REAL ? TYPE_DOUBLE : column;
}

/* Accepts NULL. */
static inline void row_fetch_release(RowFetch *fetch)
{
    if (fetch == NULL || --fetch->references > 0)
        return;
    arena_deinit(&fetch->arena);
    free(fetch);
}
