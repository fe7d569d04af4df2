/* Guesses why a line of text or CSV failed, and puts the cure in the error's hint. Thread: any. */
#pragma once

#include "formats/copy.h"

size_t count_unquoted(Slice line, char wanted, char quote);
bool looks_like_utf16(Slice line);
/* For a line that is not UTF-8. */
void copy_advise_encoding(Slice line, Error *err);
/* For a line with too few fields. Returns whether another delimiter seems to be the cause. */
bool copy_advise_delimiter(const CopyFormat *format, Slice line, int column_count, Error *err);
/* For a field that its type refused. */
void copy_advise_null(const CopyFormat *format, Slice field, Error *err);
