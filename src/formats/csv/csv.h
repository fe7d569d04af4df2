/* The CSV format: a record is one line of fields, quoted as RFC 4180 says. Fields go to columns by
 * position, or in a file by the names in its header. Thread: any. */
#pragma once

#include "formats/copy.h"
#include "formats/framing.h"

#define CSV_SKIP_EMPTY_PROPERTY "csv.skip.empty.rows"

extern const Format csv_format;
extern const Framing csv_framing;

/* From options that may not have been checked. The result borrows from them. */
MUST_CHECK bool csv_dialect(const Properties *options, CopyFormat *out, Error *err);
/* The same for a file. If the options name no delimiter, the header's may be another than the
 * comma. They have been checked. */
CopyFormat csv_file_dialect(const FramedFile *file);
/* The line of names in a file's header. */
Slice csv_header_line(const CopyFormat *dialect, Slice header);
