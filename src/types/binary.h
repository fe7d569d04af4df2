/* The binary form of values in the Postgres protocol. Thread: any. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "types/vector.h"

/* *out may point into `bytes` or the arena. */
MUST_CHECK bool value_from_binary(TypeId type, Slice bytes, Arena *arena, Value *out, Error *err);
/* Appends a value that is not NULL, without its length. */
void value_to_binary(TypeId type, const Value *value, Buffer *out);
