/* How SQL types line up with a message's fields: a tree that is worked out once, and that reading
 * and writing then follow without looking at a name. It has the shape of the SQL type, so it is
 * finite for a recursive message too. Immutable. Thread: any. */
#pragma once

#include "formats/protobuf/gather.h"

typedef enum BindingKind {
    BINDING_NONE, /* The message has no such field. */
    BINDING_LEAF,
    BINDING_JSON,    /* See json_form.h. */
    BINDING_ARRAY,   /* Its part is the element. */
    BINDING_MAP,     /* Its parts are the key and the value. */
    BINDING_WRAPPER, /* Its part is the field within. */
    BINDING_STRUCT,  /* It has a part for each field of the type. */
} BindingKind;

typedef struct Binding {
    BindingKind kind;
    const char *name; /* Of its column, or its field of a STRUCT. */
    Type type;
    const ProtoField *field;
    bool is_element; /* Of an array. */
    TypeId held;     /* LEAF and JSON: the type that is converted from or to `type`, */
    bool converts;   /* unless that changes nothing. */
    Value fallback;  /* For a missing field: NULL, or a default of type `held`. */
    struct Binding *parts;
    int part_count;
    const CellPlan *cells; /* For reading the parts out of their message. */
    const int *order;      /* For writing them: their indexes, by field number. */
} Binding;

typedef struct Binder {
    bool for_writing; /* Then every column needs a field, and every required field a column. */
    Arena *arena;
    Error *err;
    int depth;
} Binder;

/* Binds columns as the parts of a STRUCT. Those that are not `wanted` get BINDING_NONE; NULL stands
 * for all. */
MUST_CHECK bool binding_of_columns(Binder *binder, const ProtoMessage *message,
                                   const Column *columns, int count, const bool *wanted,
                                   Binding *out);
