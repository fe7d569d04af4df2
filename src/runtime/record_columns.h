/* Columns that tell of the records behind a batch, whose origin is a RecordOrigin. Thread: worker.
 */
#pragma once

#include "base/error.h"
#include "types/vector.h"

Vector record_times(const Batch *batch, Arena *arena);
MUST_CHECK bool record_metadata(const Batch *batch, TypeId type, Arena *arena, Vector *out,
                                Error *err);
/* Of headers with one name the last counts. One whose name is not text is left out. */
MUST_CHECK bool record_headers(const Batch *batch, TypeId type, Arena *arena, Vector *out,
                               Error *err);
