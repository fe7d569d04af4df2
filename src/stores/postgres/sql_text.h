/* Names, types and lists of values, as PostgreSQL takes them. A name is always quoted, and a value
 * is never part of a statement's text. Thread: any. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "formats/table_rows.h"

/* Refuses one that is empty, or that PostgreSQL would cut short. */
MUST_CHECK bool pg_check_name(Slice name, Error *err);
/* The same for "schema.table". */
MUST_CHECK bool pg_check_table_name(const char *table, Error *err);
Slice pg_schema_of(const char *table);

const char *pg_quote(const char *name, Arena *arena);
const char *pg_quote_table(const char *table, Arena *arena);
/* With commas between. */
const char *pg_quote_all(const ColumnNames *names, Arena *arena);

/* The type that holds all the values of ours. */
const char *pg_type_name(Type type, Arena *arena);
/* The type that reads PostgreSQL's, which for one that has no match is VARCHAR. */
Type pg_type_of(uint32_t oid, int32_t modifier);

/* "unnest($1::text[], ...)" */
const char *pg_unnest(size_t array_count, Arena *arena);

/* A parameter of type text[], in binary form. After pg_array_begin(), exactly `count` elements are
 * added. One is either added whole, or opened, appended to the buffer, and closed. */
void pg_array_begin(Buffer *array, size_t count);
void pg_array_add(Buffer *array, Slice element);
size_t pg_array_open_element(Buffer *array);
void pg_array_close_element(Buffer *array, size_t opened_at, bool is_null);
