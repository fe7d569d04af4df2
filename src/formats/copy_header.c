#include "formats/copy_header.h"

#include "formats/convert.h"
#include "types/excerpt.h"
#include "types/scan.h"

int copy_find_column(Slice field, const Column *columns, int count)
{
    if (field.length == 0)
        return -1;
    int found = column_find(columns, count, field);
    return found >= 0 ? found : column_find(columns, count, slice_trim(field));
}

bool copy_fields_are_header(const CopyFields *fields, const Column *columns, int count)
{
    bool seen[MAX_COLUMNS] = {0};
    if (fields->count != (size_t)count)
        return false;
    for (int i = 0; i < count; i++) {
        int column = copy_find_column(fields->items[i], columns, count);
        if (column < 0 || seen[column])
            return false;
        seen[column] = true;
    }
    return true;
}

/* Says why a header that is not a list of the columns falls short of one. */
static void explain_mismatch(const CopyFields *fields, const Column *columns, int count, Error *err)
{
    for (size_t i = 0; i < fields->count; i++) {
        if (copy_find_column(fields->items[i], columns, count) < 0) {
            error_detail(err, "field %zu of the header, \"%s\", names no column", i + 1,
                         excerpt_of(fields->items[i]).text);
            return;
        }
    }
    if (fields->count == (size_t)count)
        error_detail(err, "the header names a column twice");
    else
        error_detail(err, "the header has %zu fields for %d columns", fields->count, count);
}

bool copy_read_header(const CopyFormat *format, const CopyFields *fields, const Column *columns,
                      int count, int *order, bool *named, Error *err)
{
    bool complete = copy_fields_are_header(fields, columns, count);
    *named = false;
    for (int i = 0; i < (int)fields->count; i++) {
        int column = copy_find_column(fields->items[i], columns, count);
        *named |= column >= 0;
        if (complete) {
            order[i] = column;
        } else if (column >= 0 && column != i) {
            error_set(err, SQLSTATE_BAD_COPY_FORMAT,
                      "the header has \"%s\" as field %d, not %d, and does not match the columns",
                      columns[column].name, i + 1, column + 1);
            explain_mismatch(fields, columns, count, err);
            return error_hint(err, "correct the header, or list the columns in the file's order: "
                                   "COPY name (column, ...) FROM");
        }
    }
    if (complete || !format->header_match)
        return true;
    error_set(err, SQLSTATE_BAD_COPY_FORMAT, "the header does not match the columns");
    explain_mismatch(fields, columns, count, err);
    return error_hint(err, "correct the header, or use HEADER without MATCH");
}

bool copy_header_is_spaced(const CopyFormat *format, Slice header)
{
    bool any = false;
    for (size_t i = 0; i < header.length; i++) {
        if (header.data[i] != format->delimiter)
            continue;
        if (i + 1 == header.length || header.data[i + 1] != ' ')
            return false;
        any = true;
    }
    return any && format->csv && format->delimiter != ' ';
}

bool copy_line_is_empty(const CopyFormat *format, Slice line)
{
    for (size_t i = 0; i < line.length; i++)
        if (line.data[i] != ' ' && line.data[i] != format->delimiter)
            return false;
    return true;
}
