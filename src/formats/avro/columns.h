/* Columns from a schema, and a schema from columns. Results are in the arena. Thread: any. */
#pragma once

#include "formats/avro/schema.h"
#include "formats/format.h"

/* The columns of a record are its fields; any other value is one column, "value" or "key". */
MUST_CHECK bool avro_columns_of_type(const AvroType *type, const Layout *layout, Arena *arena,
                                     ColumnList *out, Error *err);
/* A record from which avro_columns_of_type() gives the same columns, but for lengths, the finer
 * precisions of times, and the type of a map's keys. */
MUST_CHECK bool avro_record_of_columns(const Layout *layout, const char *name, Arena *arena,
                                       Slice *out, Error *err);
