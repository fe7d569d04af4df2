/* JSON as Kafka Connect's converter writes it: bare, or as the `payload` beside its `schema`, with
 * decimals in base64 and times as counts. It is written as plain JSON. */
#pragma once

#include "formats/format.h"
#include "types/json_syntax.h"

#define DECIMAL_MODE_PROPERTY "debezium.decimal.handling.mode"
#define TIME_UNIT_PROPERTY "debezium.time.unit"

extern const Format connect_json_format;
extern const char *const connect_decimal_modes[], *const connect_time_units[];

/* How the JSON values of one field become those of its column. Thread: any. */
typedef struct ConnectField ConnectField;

/* `schema` is the field's, or absent. Returns NULL if plain JSON says all. */
const ConnectField *connect_field_create(Type type, Token schema, const Properties *options,
                                         Arena *arena);
/* The schema of the struct's field that fills this column; absent if there is none. */
Token connect_schema_field(Token schema, const char *name, Arena *arena);
/* As value_from_json(), for any token. `field` may be NULL. */
MUST_CHECK bool connect_field_convert(const ConnectField *field, Type type, const Token *token,
                                      Arena *arena, Value *out, Error *err);
