/* Scalar functions, operators and casts: tables of vector kernels, and the rules that pick one.
 *
 * SQL's own syntax goes by these names:
 *   + - * / % ^ || & | # << >> = <> < <= > >=       "+" and "-" are unary too
 *   ~ ~* !~ !~*                                     unary "~" is bitwise NOT
 *   not, is_null, is_distinct_from, nullif, greatest, least, in(value, item...)
 *   like(text, pattern[, escape]), ilike, position(needle, haystack), substring, overlay
 *   btrim, ltrim, rtrim, extract(field, value), date_part, timezone(zone, timestamp)
 *   now, current_date, localtimestamp, current_user, timestampadd(unit, ...), timestampdiff
 *   window_floor(timestamp, size_us), epoch_ms_to_timestamp(ms)
 *   array_of(element...), map_of(key, value, ...)   ARRAY[...] and MAP[...]; both may be empty
 *   subscript(array | map | json, index), array_slice(array, from, to)
 *   array_any(value, array, op), array_all          op: '=', '<>', '<', '<=', '>' or '>='
 *   -> ->> #> #>> @> <@ && ? ?| ?&
 *   json_exists(document, path), json_value(document, path[, error_on_empty, error_on_error])
 *   json_query(document, path[, wrapper])           wrapper: 'without', 'conditional' or 'with'
 *   json_object(key, value, ...), json_object_absent    NULL ON NULL, and ABSENT ON NULL
 *   json_build_array(value...), json_array              the same two
 *
 * json_value and json_query give VARCHAR; RETURNING is a cast of that.
 *
 * Thread: any. */
#pragma once

#include "base/error.h"
#include "types/time_zone.h"
#include "types/vector.h"

struct Row;

typedef struct FunctionContext {
    int64_t now_us;
    const TimeZone *zone;
    const char *user, *database, *schema;
    /* Reads `catalog`: see inquiry.h. NULL in a persistent query. */
    bool (*inquire)(struct Row *row);
    const void *catalog;
} FunctionContext;

typedef struct Call {
    const Vector *args; /* Any of them may be constant. */
    int arg_count;
    uint32_t count;
    Type result;
    const FunctionContext *context;
    Arena *arena;        /* For results; they may also point into the arguments. */
    uint32_t failed_row; /* Set by a kernel that fails. */
} Call;

/* Fills out->values, which has room for call->count rows. On entry out->nulls marks the rows to
 * leave alone: those not selected and, for a strict function, those with a NULL argument. The
 * kernel may mark more with vector_set_null(). One that is no cast may make `out` constant. */
typedef bool (*Kernel)(Call *call, Vector *out, Error *err);

enum {
    FUNCTION_STRICT = 1,   /* NULL in gives NULL out. */
    FUNCTION_CLOCK = 2,    /* Reads now_us, so it differs between steps. */
    FUNCTION_RANDOM = 4,   /* Differs between rows. */
    FUNCTION_VARIADIC = 8, /* The last argument may repeat. */
    /* Never chosen for an untyped first argument, which keeps the meaning it has in PostgreSQL. */
    FUNCTION_TYPED_ONLY = 16,
    FUNCTION_PAIRS = 32,   /* With FUNCTION_VARIADIC: it is the last two that repeat. */
    FUNCTION_CATALOG = 64, /* Reads the catalog or the session's settings. */
};

/* These stand in the signatures of polymorphic functions, and never leave them. */
#define TYPE_ANY ((TypeId)(TYPE_COUNT + 1))
#define TYPE_SAME ((TypeId)(TYPE_COUNT + 2))         /* The arguments' common type; not JSON. */
#define TYPE_SAME_INTEGER ((TypeId)(TYPE_COUNT + 3)) /* The widest of the integers given. */
#define TYPE_SAME_ARRAY ((TypeId)(TYPE_COUNT + 4))   /* An array of TYPE_SAME. */
#define TYPE_ELEMENT ((TypeId)(TYPE_COUNT + 5))      /* As TYPE_SAME, JSON included. */
#define TYPE_ELEMENTS ((TypeId)(TYPE_COUNT + 6))     /* An array of those. */
#define TYPE_KEY ((TypeId)(TYPE_COUNT + 7))          /* A second common type. */
#define TYPE_KEYS ((TypeId)(TYPE_COUNT + 8))         /* An array of those. */
#define TYPE_ENTRIES ((TypeId)(TYPE_COUNT + 9))      /* A map from TYPE_KEY to TYPE_ELEMENT. */
#define TYPE_TEXTS ((TypeId)(TYPE_COUNT + 10))       /* ARRAY<VARCHAR>. */

#define FUNCTION_MAX_ARGS 7

typedef struct FunctionExample {
    const char *sql, *result; /* "SELECT <sql>" gives this text, in the zone UTC. */
} FunctionExample;

typedef struct ScalarFunction {
    const char *name;               /* In lower case; an operator's is its symbol. */
    TypeId args[FUNCTION_MAX_ARGS]; /* Up to the first TYPE_UNKNOWN. */
    TypeId result;                  /* If polymorphic, function_resolve() gives the real one. */
    unsigned flags;
    Kernel kernel;
    const char *summary; /* NULL, with no example, for a further overload of the row above. */
    FunctionExample example;
} ScalarFunction;

bool function_exists(const char *name);
/* Picks an overload by PostgreSQL's rules. On entry `args` holds the types given, TYPE_UNKNOWN for
 * those still open; on return, the types that the caller must cast them to. */
MUST_CHECK const ScalarFunction *function_resolve(const char *name, TypeId *args, int arg_count,
                                                  TypeId *result, Error *err);

/* These have no name in SQL. The planner calls them as they are, and gives the result's type. */
/* (field...): the arguments have the types of the result's fields. */
extern const ScalarFunction function_struct_of;
/* (struct, BIGINT): the field of that number, from 0; see nested_find_field(). */
extern const ScalarFunction function_struct_field;
/* (VARCHAR sqlstate, VARCHAR message, ...): fails for any row that reaches it. Further arguments
 * are ignored; a column among them keeps the call from being taken for a constant. */
extern const ScalarFunction function_raise_error;
/* (value): TRY_CAST, between types that cast_resolve() allows explicitly. */
extern const ScalarFunction function_try_cast;

typedef enum CastContext {
    CAST_IMPLICIT,
    CAST_ASSIGNMENT,
    CAST_EXPLICIT,
} CastContext;

/* The kernel casts to call->result, modifier included. *out is NULL if the values need no work,
 * as from INTEGER to BIGINT. */
MUST_CHECK bool cast_resolve(Type from, Type to, CastContext context, const ScalarFunction **out,
                             Error *err);
/* The type that both cast to implicitly, as for the arms of a CASE; false if there is none. */
MUST_CHECK bool cast_common_type(TypeId left, TypeId right, TypeId *out);
