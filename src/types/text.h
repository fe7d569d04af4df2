/* The text form of values: PostgreSQL's output, and its input with the usual ISO 8601 spellings.
 * Thread: any. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "types/time_zone.h"
#include "types/vector.h"

/* Parses, and applies the type's modifier. `text` is valid UTF-8; *out may point into it or into
 * the arena. `zone` places a TIMESTAMPTZ that names none. */
MUST_CHECK bool value_from_text(Type type, Slice text, const TimeZone *zone, Arena *arena,
                                Value *out, Error *err);
/* Appends a value that is not NULL. */
void value_to_text(TypeId type, const Value *value, const TimeZone *zone, Buffer *out);
/* Rounds a value to its type's modifier, or refuses one that does not fit. */
MUST_CHECK bool value_fit(Type type, Value *value, Error *err);
/* Refuses invalid UTF-8 and NUL. */
MUST_CHECK bool text_check_encoding(Slice text, Error *err);
MUST_CHECK bool text_check_json(Slice text, Error *err);

/* The errors for a value that its type cannot take. They return false. */
bool value_invalid_text(TypeId type, Slice text, Error *err);
bool value_out_of_range(TypeId type, Error *err);
bool value_too_large(Error *err);

/* Refuses a text or binary value of more than MAX_VALUE_SIZE bytes. */
MUST_CHECK static inline bool value_check_size(size_t size, Error *err)
{
    return LIKELY(size <= MAX_VALUE_SIZE) || value_too_large(err);
}

/* The same, and also one that would make the arena of a batch too large. */
MUST_CHECK bool value_check_room(const Arena *arena, size_t size, Error *err);
