/* Built-in tables: those of schema sys, and of pg_catalog. Each is defined once, and serves SELECT,
 * LIST and DESCRIBE. */
#pragma once

#include "commands/task.h"

/* Row after row. */
typedef List(Value) Cells;

/* Which rows LIST or DESCRIBE wants. What is zero leaves none out. */
typedef struct Scope {
    const DatabaseEntry *database;
    const SchemaEntry *schema;
    const StoreEntry *store;
    const RegistryEntry *registry;
    const char *entity, *parent_entity; /* In that store. */
    const Relation *relation;
    const QueryEntry *query;
    const RoleEntry *role;
    const FunctionEntry *processor;
    ObjectKind object; /* The kind of relation, or of role. */
    bool hides_terminated;
} Scope;

/* A table's rows in the making. */
typedef struct Filling {
    const Task *task;
    const CatalogSnapshot *snapshot;
    Arena *arena;
    Scope scope;
    Cells cells;
} Filling;

typedef struct SystemTable {
    Relation relation;
    bool (*fill)(Filling *filling, Error *err);
    bool on_catalog_thread;
    /* Whether the statement's rows have to be asked of a store. May be NULL. */
    bool (*needs_errand)(const Analysis *analysis);
    Cells constants; /* The last columns, if they are alike in all rows. `fill` leaves them out. */
    Cells rows;      /* All of them, if there is no `fill`. */
} SystemTable;

#define SYSTEM_RELATION(table_name, column_array)                                 \
    {                                                                             \
        .name = (table_name), .kind = RELATION_SYSTEM, .columns = (column_array), \
        .column_count = LENGTH_OF(column_array), .append_only = true              \
    }

extern const SystemTable databases_table, schemas_table, stores_table, entities_table;
extern const SystemTable relations_table, relation_columns_table, indexes_table, functions_table;
extern const SystemTable registries_table, descriptor_sources_table, descriptors_table;
extern const SystemTable queries_table, query_positions_table, query_events_table;
extern const SystemTable query_nodes_table, query_edges_table;
extern const SystemTable query_relations_table, view_relations_table;
extern const SystemTable domains_table, roles_table, tokens_table, grants_table;
extern const SystemTable processors_table, saved_queries_table;

/* NULL if there is none. Thread: any. */
const Relation *system_relation(const CatalogSnapshot *snapshot, const char *name, Arena *arena);
/* The same by its place, from 0. */
const Relation *system_relation_at(const CatalogSnapshot *snapshot, size_t index, Arena *arena);

/* Sets the scope from the task's statement. */
typedef bool (*ScopeReader)(Task *task, Scope *out, Error *err);

/* Makes the rows, as the execution's task; all of them if `read_scope` is NULL. Call it until it no
 * longer says WAITING. Thread: loop. */
Progress table_read(Execution *execution, const SystemTable *table, ScopeReader read_scope,
                    const Cells **out, Error *err);
/* The same for every such table that the statement reads, if these scans read any. */
Progress tables_read_scanned(Execution *execution, const Scans *scans, Bindings *out, Error *err);

/* Whether the statement's role may see that entry of the snapshot. */
bool filling_shows(const Filling *filling, SecurableKind kind, const void *entry);

/* These append one cell. Text is borrowed, and may be NULL. */
void put_value(Filling *filling, Value value);
void put_null(Filling *filling);
void put_text(Filling *filling, const char *text);
void put_integer(Filling *filling, int64_t number); /* Or a timestamp. */
void put_nonzero(Filling *filling, int64_t number); /* The same, but NULL for 0. */
void put_double(Filling *filling, double number);
void put_boolean(Filling *filling, bool truth);
/* As JSON, with secrets masked. */
void put_properties(Filling *filling, const Properties *properties);

/* Adds to a list with commas, which starts as {0}. */
void join_text(Buffer *list, const char *text);
/* Appends the list, or NULL if it is empty, and frees it. */
void put_joined(Filling *filling, Buffer *list);
