/* Between the type that a schema gives a field and the type of its column, in either direction.
 * Thread: any. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/list.h"
#include "types/type.h"

/* Whether every value is already right as it stands. */
bool conversion_is_free(TypeId from, Type to);
/* Refuses types between which no value converts. */
MUST_CHECK bool conversion_check(TypeId from, Type to, Error *err);
/* Converts in place, and applies the modifier; NULL stays NULL. Numbers convert to each other, but
 * never lose a fraction to an integer. Integers stand for timestamps as epoch milliseconds. All
 * converts to VARCHAR and JSON, and VARCHAR to every scalar. Structs match fields by name. */
MUST_CHECK bool value_convert(TypeId from, Type to, Value *value, Arena *arena, Error *err);
/* The one form that all values equal to this one share. */
Value value_canonical(Type type, Value value, Arena *arena);

/* The column of exactly this name, else the first that differs only in case, else -1. */
int column_find(const Column *columns, int count, Slice name);

/* A decimal's coefficient in big-endian two's complement, as Java's BigInteger has it. */
MUST_CHECK bool decimal_from_unscaled(Slice bytes, int64_t scale, Decimal *out, Error *err);
/* Writes the fewest bytes at the end of `room`, whose start gets the sign's extension. */
Slice decimal_to_unscaled(Decimal number, char room[16]);

/* A DATE, TIME, TIMESTAMP or TIMESTAMPTZ, or an INTERVAL, as a count of some unit. */
typedef struct TimeCount {
    TypeId type;
    int64_t per_second; /* 1, 1000, 1000000 or 1000000000; a DATE counts days. */
} TimeCount;

/* Checks the range. Nanoseconds round down. */
MUST_CHECK bool time_from_count(TimeCount unit, int64_t count, Value *out, Error *err);
/* What a name of Kafka Connect or Debezium, such as "io.debezium.time.MicroTimestamp", says of an
 * integer. False if it says nothing. */
bool connect_time_count(Slice name, TimeCount *out);
