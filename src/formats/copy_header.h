/* Matches a line's fields to the names of columns. Thread: any. */
#pragma once

#include "formats/copy_split.h"

/* As column_find(), but spaces around the name do not count. */
int copy_find_column(Slice field, const Column *columns, int count);
/* Whether the fields name each column once, in any order and letter case. */
bool copy_fields_are_header(const CopyFields *fields, const Column *columns, int count);
/* Reads a header. If it names each column, `order` gets the column of each field; if not, `order`
 * is left alone, and the header must not contradict it. *named says whether it names any. */
MUST_CHECK bool copy_read_header(const CopyFormat *format, const CopyFields *fields,
                                 const Column *columns, int count, int *order, bool *named,
                                 Error *err);

/* Whether a space follows each delimiter of a CSV header, as it then will those of the rows. */
bool copy_header_is_spaced(const CopyFormat *format, Slice header);
/* Whether a line has nothing but delimiters and spaces. */
bool copy_line_is_empty(const CopyFormat *format, Slice line);
