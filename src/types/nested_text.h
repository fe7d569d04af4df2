/* The text form of nested values, behind text.h: PostgreSQL's for an array of scalars, and JSON for
 * the rest. Any array is read in either form. */
#pragma once

#include "base/buffer.h"
#include "types/nested.h"
#include "types/time_zone.h"

MUST_CHECK bool nested_from_text(TypeId type, Slice text, const TimeZone *zone, Arena *arena,
                                 Value *out, Error *err);
void nested_to_text(TypeId type, const Value *value, const TimeZone *zone, Buffer *out);
