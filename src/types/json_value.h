/* SQL values to and from JSON, as docs/formats.md describes. Thread: any. */
#pragma once

#include "base/buffer.h"
#include "types/json_syntax.h"
#include "types/time_zone.h"
#include "types/type.h"

/* `null` is SQL's NULL. Followed by this space character it is, in a JSON column, JSON's own null:
 * so the two survive a round trip, and other readers see a plain null. */
#define JSON_NULL_MARK '\t'

typedef struct JsonStyle {
    bool in_record; /* Keeps to one line, and marks JSON's own null. */
    bool iso8601;
    bool postgres;        /* Times and bytes as to_json() has them, */
    const TimeZone *zone; /* and then in this zone. */
} JsonStyle;

/* Appends any value, NULL too. */
void value_to_json(TypeId type, const Value *value, const JsonStyle *style, Buffer *out);
void json_write_string(Slice text, Buffer *out);
/* Appends a value that is not NULL as the name of a member, without the colon. */
void json_write_name(TypeId type, const Value *value, const JsonStyle *style, Buffer *out);

/* For a token that may be null or absent, and that a byte follows. */
static inline bool token_is_sql_null(TypeId type, const Token *token)
{
    if (token->kind != TOKEN_NULL)
        return token->kind == TOKEN_ABSENT;
    return type != TYPE_JSON || token->start[token->length] != JSON_NULL_MARK;
}

/* Converts a token that is not SQL's NULL, and applies the type's modifier. *out points into the
 * token or the arena. */
MUST_CHECK bool value_from_json(Type type, const Token *token, Arena *arena, Value *out,
                                Error *err);
