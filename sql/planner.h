/* Statements to plans, names to catalog entries, and plans to text. Thread: any. */
#pragma once

#include "catalog/access.h"
#include "sql/ast.h"
#include "sql/plan.h"

typedef List(const char *) SchemaNames;

typedef struct PlanContext {
    const CatalogSnapshot *snapshot;
    const char *database, *schema; /* For the parts that a name leaves out. */
    const TimeZone *zone;
    /* Finds a relation of schema sys, which must outlive the plan, or returns NULL. May be NULL. */
    const Relation *(*find_system_relation)(void *context, const char *name);
    void *context;
    /* The same for pg_catalog and information_schema. */
    const Relation *(*find_postgres_relation)(const char *schema, const char *name);
    bool allows_parameters;
    const TypeId *declared_types; /* TYPE_UNKNOWN for those to infer. */
    int declared_count;
    Arena *arena; /* For the plan, which does not point into the statement. */
    /* If set, each stored relation (plain views too) and function that is used is added, once. */
    Dependencies *uses;
    const Properties
        *query_properties;     /* A stored query's, which win over its text. May be NULL. */
    const Actor *actor;        /* Who has to be allowed what is read and called. NULL allows all. */
    struct Assembly *assembly; /* Set while the parts of one query are planned: see assembly.h. */
    /* Where names without a schema are looked for, if there are several; see search_path.h. */
    SchemaNames search_path;
    struct Qualifiers *qualifiers; /* With `uses`, the path is searched only if this is set. */
} PlanContext;

/* Each fails with the position and the nearest name. Only the snapshot and the defaults are used.
 * `name->name` is the database's own name. */
MUST_CHECK const DatabaseEntry *resolve_database(const PlanContext *context, const Name *name,
                                                 Error *err);
/* `name->name` is the schema's own name. */
MUST_CHECK const SchemaEntry *resolve_schema(const PlanContext *context, const Name *name,
                                             Error *err);
/* The schema that a relation of this name is in, or would be. Refuses a built-in one. */
MUST_CHECK const SchemaEntry *resolve_schema_of(const PlanContext *context, const Name *relation,
                                                Error *err);
/* The same for another kind of object that should exist, along the search path. */
MUST_CHECK const SchemaEntry *resolve_schema_holding(const PlanContext *context, const Name *name,
                                                     ObjectKind kind, Error *err);
/* Whether a hint may name it. */
bool may_suggest(const PlanContext *context, SecurableKind kind, const void *entry);
/* Searches the path, and also finds those that are built in. */
MUST_CHECK const Relation *resolve_relation(const PlanContext *context, const Name *name,
                                            Error *err);
/* For each name, the relation's column; all of them in order if there are no names. */
MUST_CHECK bool resolve_columns(const Relation *relation, const Names *names, Arena *arena,
                                const int **columns, int *count, Error *err);
/* A column that a property names: exactly, or else ignoring case. */
MUST_CHECK bool resolve_property_column(const Column *columns, int column_count,
                                        const char *property, const char *name, int *column,
                                        Error *err);
/* The column that a 'timestamp' property names, which must be able to hold an event time. */
MUST_CHECK bool resolve_time_column(const Column *columns, int column_count, const char *name,
                                    int *column, Error *err);

/* A SELECT for a client. */
MUST_CHECK const Plan *plan_select(const PlanContext *context, const Select *select, Error *err);
/* A persistent query if the plan is `continuous`; else a one-off write of the sink's full rows,
 * whose NOT NULL constraints the caller checks. INSERT VALUES has a PLAN_VALUES for its root.
 * Columns that get no value have their defaults, and a hidden one is NULL. A persistent query
 * writes to a table as to a changelog; the table needs a primary key. */
MUST_CHECK const Plan *plan_insert(const PlanContext *context, const Statement *insert,
                                   const Relation *sink, bool sink_discards, Error *err);
/* Fills in the new relation's kind, columns, key, `append_only` and `keeps_order`, and leaves the
 * rest alone. *time_column is the column to store as its 'timestamp' (the one that the statement
 * names, else the one that inherits the event time), or -1.
 *
 * A table follows its SELECT. If the plan is `continuous`, it is a changelog's, and the table has
 * its key. If not, it is a one-off write, and the table has no key: the caller adds the hidden
 * column, which the plan does not give. For a plain view the plan is only a check. */
MUST_CHECK const Plan *plan_create_as(const PlanContext *context, const Statement *create,
                                      bool sink_discards, Relation *relation, int *time_column,
                                      Error *err);

/* What INSERT, UPDATE and DELETE need besides their rows. A full row has the hidden column too. */
typedef struct WritePlan {
    /* INSERT: as from plan_insert. UPDATE and DELETE: a snapshot with one row for each row that is
     * affected: its old full row, and for UPDATE then its new one. It has the statement's
     * parameters. NOT NULL and the key are the caller's to check. */
    const Plan *plan;
    /* DO UPDATE, over the existing full row and then the proposed one: the new full row, and
     * whether to write it (NULL: always). ON CONFLICT's columns have been checked. */
    const Expr *const *conflict_row;
    const Expr *conflict_where;
    /* RETURNING, over the full row that was written or deleted. */
    const Expr *const *returning;
    const Column *returning_columns;
    int returning_count;
} WritePlan;

/* INSERT, UPDATE or DELETE. A persistent INSERT has neither ON CONFLICT nor RETURNING. */
MUST_CHECK const WritePlan *plan_modification(const PlanContext *context,
                                              const Statement *statement, const Relation *sink,
                                              bool sink_discards, Error *err);
/* As plan_stored_query, in the actor's snapshot and with its privileges. */
MUST_CHECK const Plan *plan_stored_query_as(const Actor *actor, const QueryEntry *query,
                                            bool sink_discards, Arena *arena, Error *err);
/* A table's internal query, as plan_stored_query gives it: a view's plan over its own topic. */
MUST_CHECK const Plan *plan_table(const PlanContext *context, const Relation *table, Error *err);
/* For each column of the relation, its default: an expression without columns, or a NULL. */
MUST_CHECK const Expr *const *plan_defaults(const PlanContext *context, const Relation *relation,
                                            Error *err);
/* Checks the defaults of CREATE TABLE. */
MUST_CHECK bool plan_check_defaults(const PlanContext *context, const Statement *create,
                                    Error *err);
/* Checks the body of CREATE FUNCTION. */
MUST_CHECK bool plan_check_function(const PlanContext *context, const Statement *create,
                                    Error *err);

typedef List(const ScanPlan *) Scans;
/* Every scan of a relation, leftmost first. */
Scans plan_scans(const Plan *plan, Arena *arena);

typedef List(const char *) Lines;
Lines plan_explain(const Plan *plan, Arena *arena);
/* One operator's line of that. */
const char *plan_explain_node(const PlanNode *node, Arena *arena);
/* The same without its arguments. */
const char *plan_node_title(const PlanNode *node, Arena *arena);
