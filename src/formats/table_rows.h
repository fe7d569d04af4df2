/* The records that are written to a remote table. Keys and values are lines of COPY's text format,
 * and a record with neither names the columns of those after it. So pending output needs nothing
 * else to be written, whatever has become of its relation. Thread: any. */
#pragma once

#include "formats/layout.h"

/* It only writes, and users cannot name it. */
extern const Format table_rows_format;

typedef List(const char *) ColumnNames;

typedef struct TableHeading {
    ColumnNames columns, key;
    bool keyed; /* With no key columns, the table has at most one row. */
} TableHeading;

/* The packed record that goes before the layout's rows. */
Slice table_heading_pack(const RecordLayout *layout, Arena *arena);

static inline bool record_is_table_heading(const Record *record)
{
    return record->key.data == NULL && record->value.data == NULL && record->headers.length > 0;
}

MUST_CHECK bool table_heading_read(const Record *record, Arena *arena, TableHeading *out,
                                   Error *err);

/* Appends the text of a line's first field, and steps past it. False if it is NULL. */
bool table_row_next_field(Slice *line, Buffer *out);
