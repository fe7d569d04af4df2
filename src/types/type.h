/* SQL types, the few physical types that hold them, and single values. Thread: any. */
#pragma once

#include "base/slice.h"

typedef enum TypeId {
    TYPE_UNKNOWN, /* A string literal, NULL or parameter that nothing has typed yet. */
    TYPE_BOOLEAN,
    TYPE_TINYINT,
    TYPE_SMALLINT,
    TYPE_INTEGER,
    TYPE_BIGINT,
    TYPE_DECIMAL,
    TYPE_REAL, /* Held as a double that a float can hold. */
    TYPE_DOUBLE,
    TYPE_VARCHAR, /* Always valid UTF-8, without NUL. */
    TYPE_VARBINARY,
    TYPE_DATE,        /* Days since 1970-01-01. */
    TYPE_TIME,        /* Microseconds since midnight. */
    TYPE_TIMESTAMP,   /* Microseconds since 1970-01-01 00:00, within years 1 to 9999. */
    TYPE_TIMESTAMPTZ, /* The same, in UTC. */
    TYPE_INTERVAL,
    TYPE_UUID, /* 16 bytes. */
    TYPE_JSON, /* Its text. */
    /* The rest are for PostgreSQL's catalog, and no stored column has them. */
    TYPE_OID,      /* Unsigned, of 32 bits. */
    TYPE_CHAR,     /* Text of at most one character. */
    TYPE_REGCLASS, /* See object_id.h. */
    TYPE_REGNAMESPACE,
    TYPE_REGPROC,
    TYPE_REGROLE,
    TYPE_REGTYPE,
    TYPE_COUNT,
} TypeId;

/* The ids from the first of these up to the second are given out at run time: see nested.h. */
#define TYPE_FIRST_NESTED 64
#define TYPE_CAPACITY 16384

typedef enum Physical {
    PHYSICAL_BOOL, /* uint8_t, 0 or 1 */
    PHYSICAL_I64,
    PHYSICAL_F64,
    PHYSICAL_BYTES, /* Slice */
    PHYSICAL_DECIMAL,
    PHYSICAL_INTERVAL,
} Physical;

/* `(Type){TYPE_X}` is the type without a modifier. */
typedef struct Type {
    TypeId id;
    bool modified;     /* Whether the next two apply. */
    int32_t precision; /* DECIMAL digits, VARCHAR and VARBINARY length, fraction digits of times. */
    int32_t scale;
} Type;

typedef __int128 Int128 __attribute__((aligned(8)));

/* coefficient / 10^scale, with at most 38 digits. As in PostgreSQL, each value has its own scale,
 * so 1.0 and 1.00 are equal but print differently. No padding: its bytes are stored. */
typedef struct Decimal {
    Int128 coefficient;
    int64_t scale;
} Decimal;

typedef struct Interval {
    int32_t months, days;
    int64_t us;
} Interval;

/* Its type is known from elsewhere, and `bytes` is borrowed. */
typedef struct Value {
    union {
        uint8_t boolean;
        int64_t i64;
        double f64;
        Slice bytes;
        Decimal decimal;
        Interval interval;
    };
    bool is_null;
} Value;

typedef struct Column {
    const char *name;
    Type type;
    bool not_null;
    bool is_key;       /* Marked KEY: it identifies what its row is about. */
    int64_t domain_id; /* Of the domain that it was declared with, or 0. */
} Column;

#define MAX_COLUMNS 1600
#define MAX_VALUE_SIZE (64 * MIB)

typedef struct TypeInfo {
    const char *name;          /* As DESCRIBE shows it: "BIGINT". */
    const char *postgres_name; /* As messages show it: "bigint". */
    uint32_t oid;
    int16_t wire_size; /* -1 if it varies. */
    Physical physical;
    uint8_t width; /* Of one physical value. */
    const struct NestedType *nested;
} TypeInfo;

/* Only the registry of nested types writes here. */
extern TypeInfo type_infos[TYPE_CAPACITY];

static inline bool type_is_nested(TypeId type)
{
    return type >= TYPE_FIRST_NESTED;
}

static inline Physical type_physical(TypeId type)
{
    return type_infos[type].physical;
}

static inline size_t type_width(TypeId type)
{
    return type_infos[type].width;
}

static inline bool type_is_integer(TypeId type)
{
    return type >= TYPE_TINYINT && type <= TYPE_BIGINT;
}

/* These are declared in the order in which they widen. */
static inline bool type_is_number(TypeId type)
{
    return type >= TYPE_TINYINT && type <= TYPE_DOUBLE;
}
