/* The built-in relations: how they are declared, and what is made of that on first use. Thread:
 * any.
 */
#pragma once

#include "commands/tables.h"
#include "functions/listing.h"

/* Columns are written "name type, name type". A list ends with a table that has no name. */
typedef struct PgTable {
    const char *name;
    uint32_t oid;        /* PostgreSQL's; 0 if it has no fixed one. */
    const char *columns; /* Those that `fill` or `rows` gives. */
    const char
        *constants; /* Further ones, alike in all rows: "name type=value", or NULL without. */
    bool (*fill)(Filling *filling, Error *err);
    const char *rows; /* "value,value;value,value". With neither this nor `fill`, it is empty. */
} PgTable;

/* It may read tables, and the views before it. */
typedef struct PgView {
    const char *schema, *name, *select;
} PgView;

extern const PgTable pg_fixed_tables[], pg_procedure_tables[], pg_relation_tables[],
    pg_role_tables[], pg_server_tables[], pg_session_tables[], pg_type_tables[];
extern const PgView pg_views[];

typedef struct BuiltIn {
    uint32_t oid;
    const Relation *relation;
} BuiltIn;

typedef struct Registry {
    List(BuiltIn) relations; /* Those of schema sys too. */
    const FunctionDescription *functions;
    size_t function_count;
} Registry;

const Registry *pg_registry(void);
