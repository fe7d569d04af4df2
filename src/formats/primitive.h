/* One bare value, as Kafka's standard serializers write it: SMALLINT, INTEGER, BIGINT and DOUBLE
 * big-endian, and VARCHAR as UTF-8. Thread: any. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "types/type.h"

/* For a value that is not NULL; equal ones get equal bytes. The result points into the value, or
 * into the buffer, which is overwritten. */
Slice primitive_write(TypeId type, const Value *value, Buffer *room);
/* *out may point into `bytes`. */
MUST_CHECK bool primitive_read(Type type, Slice bytes, Value *out, Error *err);
