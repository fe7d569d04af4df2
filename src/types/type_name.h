/* Types by their SQL names and by PostgreSQL's object ids. Thread: any. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "types/type.h"

/* `name` is in lower case, with single spaces: "double precision", "timestamp with time zone". */
MUST_CHECK bool type_from_name(const char *name, const int32_t *modifiers, int modifier_count,
                               Type *out, Error *err);
/* "DECIMAL(10,2)", "STRUCT<id BIGINT, tags ARRAY<VARCHAR>>". */
const char *type_to_name(Type type, Arena *arena);
/* Reads what type_to_name() gives, or any other spelling of the type. */
MUST_CHECK bool type_parse(const char *text, Type *out, Error *err);
/* What pg_type calls a type that is not nested: "int8". */
const char *type_short_name(TypeId type);
/* The id of PostgreSQL's array of a type that is not nested. */
uint32_t type_array_oid(TypeId element);
/* Also knows the ids that share a type, such as text, varchar and name. 0 is TYPE_UNKNOWN. */
MUST_CHECK bool type_from_oid(uint32_t oid, TypeId *out, Error *err);
/* PostgreSQL's atttypmod; -1 without a modifier. */
int32_t type_wire_modifier(Type type);
