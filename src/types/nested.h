/* ARRAY, MAP and STRUCT.
 *
 * Each distinct nested type is registered once, and is from then on a TypeId like any other, with a
 * row in type_infos and PHYSICAL_BYTES values. Its id differs from run to run, so store and hash
 * its name: type_to_name() and type_parse() in type_name.h. Equal values may differ in their bytes,
 * and the bytes are in no useful order: use value_compare(), or keys. functions/scalar.h names the
 * functions that stand for SQL's syntax. Thread: any. */
#pragma once

#include "base/error.h"
#include "base/list.h"
#include "types/type.h"

#define NESTED_MAX_DEPTH 32
#define NESTED_MAX_PARTS (4 << 20)

typedef enum NestedKind {
    NESTED_NONE,
    NESTED_ARRAY,
    NESTED_MAP,
    NESTED_STRUCT,
} NestedKind;

typedef struct NestedType {
    NestedKind kind;
    int depth; /* 1 if all parts are scalars. */
    bool holds_json;
    bool is_vector; /* int2vector or oidvector: an array that counts from 0, and prints as "1 2". */
    /* An array's element, a map's key and value, or a struct's fields, which alone have names. */
    const Column *parts;
    int part_count;
} NestedType;

/* These fail at the limits on depth and on the number of types, for a key that is nested or JSON,
 * and for a field name given twice. A part of TYPE_UNKNOWN becomes VARCHAR. Names are copied. */
MUST_CHECK bool nested_array_type(Type element, Type *out, Error *err);
MUST_CHECK bool nested_map_type(Type key, Type value, Type *out, Error *err);
MUST_CHECK bool nested_struct_type(const Column *fields, int count, Type *out, Error *err);
/* Any of the three. */
MUST_CHECK bool nested_type_create(NestedKind kind, const Column *parts, int count, Type *out,
                                   Error *err);
/* The array of a type that is not nested, which always exists. */
TypeId nested_scalar_array(TypeId element);
/* The vector of TYPE_SMALLINT or TYPE_OID. */
TypeId nested_vector(TypeId element);

/* For a nested type; it lasts as long as the program. */
static inline const NestedType *nested_type(TypeId type)
{
    return type_infos[type].nested;
}

/* For any type. */
static inline NestedKind nested_kind(TypeId type)
{
    return type_is_nested(type) ? nested_type(type)->kind : NESTED_NONE;
}

/* Only such a type has a form of its own in the protocol; clients see the rest as JSON. */
static inline bool type_is_scalar_array(TypeId type)
{
    return nested_kind(type) == NESTED_ARRAY && nested_type(type)->depth == 1;
}

static inline bool type_is_vector(TypeId type)
{
    return type_is_nested(type) && nested_type(type)->is_vector;
}

static inline int nested_first_subscript(TypeId array)
{
    return type_is_vector(array) ? 0 : 1;
}

/* Whether it is, or holds, one of the types that are only for PostgreSQL's catalog. */
bool type_is_for_catalog(TypeId type);

/* Such a type has no equality and no order. */
static inline bool type_holds_json(TypeId type)
{
    return type == TYPE_JSON || (type_is_nested(type) && nested_type(type)->holds_json);
}

/* A value is a sequence of parts: an array's elements, a struct's fields, or a map's keys and
 * values in turn, in the order of the keys. This is the type of one; 0 for an array's elements. */
static inline Type nested_part_type(TypeId type, uint32_t index)
{
    const NestedType *nested = nested_type(type);
    return nested
        ->parts[nested->kind == NESTED_ARRAY ? 0
                : nested->kind == NESTED_MAP ? index % 2
                                             : index]
        .type;
}

/* The number of a struct's field, from 0: the one named so exactly, else ignoring case, else -1. */
int nested_find_field(TypeId type, Slice name);

typedef List(Value) Values;

/* Adds a part, unless there would be too many for a value. A NULL arena is the heap. */
MUST_CHECK bool nested_add(Values *parts, Value part, Arena *arena, Error *err);
/* Copies the parts, which must already fit their types, into a value in the arena. A map is sorted,
 * and of equal keys the last counts. Fails for a NULL key, and past MAX_VALUE_SIZE. */
MUST_CHECK bool nested_build(TypeId type, const Value *parts, size_t count, Arena *arena,
                             Value *out, Error *err);
/* The number of parts. */
uint32_t nested_count(Slice value);
/* A part, from 0, in constant time. It may point into `value`. */
Value nested_get(TypeId type, Slice value, uint32_t index);
/* Searches a map for a key that is not NULL, in logarithmic time. */
bool nested_find_key(TypeId type, Slice map, const Value *key, Value *out);

/* SQL's order of two values of any type: -1, 0 or 1. NULL equals NULL, and follows all else. */
int value_compare(TypeId type, const Value *left, const Value *right);
