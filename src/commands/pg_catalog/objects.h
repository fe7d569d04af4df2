/* The catalog's entries as PostgreSQL's objects, seen from one statement: its database, its search
 * path and its role. An object's id follows from its entry's, so it never changes. Thread: any. */
#pragma once

#include "catalog/access.h"
#include "commands/tables.h"
#include "functions/inquiry.h"
#include "types/object_id.h"

#define PG_CATALOG_OID 11
#define ARRAY_IN_OID 750
#define ARRAY_RECV_OID 2400
#define FIRST_BUILT_IN_FUNCTION_OID 6000
#define FIRST_BUILT_IN_RELATION_OID 12000
#define FIRST_USER_OID 16384

typedef enum OidKind {
    OID_DATABASE,
    OID_SCHEMA,
    OID_RELATION,
    OID_KEY, /* A relation's primary key: both the index and the constraint. */
    OID_INDEX,
    OID_FUNCTION,
    OID_ROLE,
    OID_KIND_COUNT = 8,
} OidKind;

static inline uint32_t oid_of(OidKind kind, int64_t id)
{
    return (uint32_t)(FIRST_USER_OID + id * OID_KIND_COUNT + kind);
}

/* The entry's id, or -1 if the object is of another kind. */
static inline int64_t oid_entry(OidKind kind, uint32_t oid)
{
    return oid >= FIRST_USER_OID && oid % OID_KIND_COUNT == kind
               ? (int64_t)(oid - FIRST_USER_OID) / OID_KIND_COUNT
               : -1;
}

typedef struct Viewer {
    const Analysis *analysis;
    const CatalogSnapshot *snapshot;
    const DatabaseEntry *database; /* NULL if it has been dropped. */
    const Actor *actor;
    Arena *arena;
    struct SettingChanges *changes; /* The statement's; NULL if it can make none. */
} Viewer;

Viewer viewer_of(const Analysis *analysis, Arena *arena);

static inline Viewer viewer_filling(Filling *filling)
{
    return viewer_of(filling->task->analysis, filling->arena);
}

/* Quoted, and with the schema unless it `is_visible` without. */
const char *viewer_spell(const Viewer *viewer, const char *schema, const char *name,
                         bool is_visible);

typedef struct Namespace {
    uint32_t oid;
    const char *name;
    const SchemaEntry *entry; /* NULL if it is built in. */
} Namespace;

typedef List(Namespace) Namespaces;

Namespaces namespaces_list(const Viewer *viewer);
/* These give 0 or NULL if there is none. */
uint32_t namespace_oid(const Viewer *viewer, const char *name);
const char *namespace_name(const Viewer *viewer, uint32_t oid);

/* A relation or an index. */
typedef struct Class {
    uint32_t oid;
    const char *name;
    const Relation *relation; /* Itself, or the one that it indexes. */
    bool is_index, is_key;
    const int *columns; /* An index's. */
    int column_count;
} Class;

typedef List(Class) Classes;

/* Those that the viewer has some privilege on. */
Classes classes_list(const Viewer *viewer);
/* These give one whose `oid` is 0 if there is none. A NULL schema stands for the search path. */
Class class_find(const Viewer *viewer, uint32_t oid);
Class class_named(const Viewer *viewer, const char *schema, const char *name);
/* Whether its name finds it without a schema. */
bool class_is_visible(const Viewer *viewer, const Class *class);
bool relation_shows_key(const Relation *relation);

static inline const Column *class_column(const Class *class, int index)
{
    return &class->relation->columns[class->is_index ? class->columns[index] : index];
}

/* A function, built in or a user's. */
typedef struct Procedure {
    uint32_t oid;
    const char *name, *schema;
    const Column *parameters;
    int parameter_count;
    Type result;
    bool is_aggregate;
    const char *description;    /* NULL if there is none for the viewer. */
    const FunctionEntry *entry; /* NULL if it is built in. */
} Procedure;

typedef List(Procedure) Procedures;

/* Those that the viewer has some privilege on. */
Procedures procedures_list(const Viewer *viewer);
/* Its `oid` is 0 if there is none. */
Procedure procedure_find(const Viewer *viewer, uint32_t oid);
/* Whether its name finds it without a schema. */
bool procedure_is_visible(const Viewer *viewer, const Procedure *procedure);

/* Polymorphic types too. */
uint32_t pg_type_oid(TypeId type);
/* As format_type(); NULL if there is no such type. */
const char *pg_type_format(uint32_t oid, int64_t modifier, Arena *arena);
/* By pg_type's name or any spelling of SQL's. */
MUST_CHECK bool pg_type_find(const char *name, uint32_t *out, Error *err);
/* typstorage and typcollation. */
void put_type_storage(Filling *filling, int size, TypeId type);

/* NULL stands for the role that owns all that is built in; 0 if there is none. */
uint32_t role_oid(const Viewer *viewer, const char *name);
const char *role_name(const Viewer *viewer, uint32_t oid);
/* Whether the viewer has some privilege on it, and so may see its name and definition. */
bool viewer_sees_relation(const Viewer *viewer, const Relation *relation);
bool viewer_sees_procedure(const Viewer *viewer, const Procedure *procedure);
bool viewer_sees_function(const Viewer *viewer, const FunctionEntry *function);
/* An array of aclitem; NULL if nothing is granted, or `entry` is NULL. */
void put_acl(Filling *filling, const Viewer *viewer, SecurableKind kind, const void *entry);

/* `type` is the array's. */
void put_array(Filling *filling, TypeId type, const Value *elements, size_t count);

/* The id of the object that a text names, as in a cast to that reg* type. */
MUST_CHECK bool object_find(const Viewer *viewer, TypeId type, Slice text, uint32_t *out,
                            Error *err);

/* Each answers the inquiry of its name. */
typedef bool Answer(const Viewer *viewer, Row *row);
Answer answer_description, answer_column_description, answer_index_definition,
    answer_constraint_definition, answer_view_definition, answer_function_definition,
    answer_function_arguments, answer_function_result, answer_schemas, answer_setting,
    answer_change_setting, answer_privilege, answer_has_role, answer_session_id, answer_interrupt;

static inline uint32_t row_oid(const Row *row)
{
    return row_type(row, 0) == TYPE_REGCLASS ? object_id_number(row->args[0].bytes)
                                             : (uint32_t)row->args[0].i64;
}

/* Borrows the text, which may be NULL. */
static inline bool row_string(Row *row, const char *text)
{
    row->result = text_value(text);
    return true;
}
