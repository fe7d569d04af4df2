/* One scalar, between its bytes and a value of its meaning's type. Thread: any. */
#pragma once

#include "formats/avro/wire.h"

/* *out points into the input or the arena. The type's modifier is not applied. */
MUST_CHECK bool avro_read_scalar(AvroInput *in, const AvroType *type, const AvroMeaning *meaning,
                                 Arena *arena, Value *out, Error *err);
/* Takes a value that is not NULL, and fits the type's modifier. */
MUST_CHECK bool avro_write_scalar(const AvroType *type, const AvroMeaning *meaning,
                                  const Value *value, Buffer *out, Error *err);
