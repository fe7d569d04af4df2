/* Statements to plans, names to catalog entries, and plans to text. Thread: any. */
#pragma once

#include "sql/ast.h"
#include "sql/plan.h"

typedef struct PlanContext {
    const CatalogSnapshot *snapshot;
    const char *database, *schema; /* For the parts that a name leaves out. */
    const TimeZone *zone;
    /* Finds a relation of schema sys, which must outlive the plan, or returns NULL. May be NULL. */
    const Relation *(*find_system_relation)(void *context, const char *name);
    void *context;
    bool allows_parameters;
    const TypeId *declared_types; /* TYPE_UNKNOWN for those to infer. */
    int declared_count;
    Arena *arena; /* For the plan, which does not point into the statement. */
} PlanContext;

/* Each fails with the position and the nearest name. Only the snapshot and the defaults are used.
 * `name->name` is the database's own name. */
MUST_CHECK const DatabaseEntry *resolve_database(const PlanContext *context, const Name *name,
                                                 Error *err);
/* `name->name` is the schema's own name. */
MUST_CHECK const SchemaEntry *resolve_schema(const PlanContext *context, const Name *name,
                                             Error *err);
/* The schema that a relation of this name is in, or would be. Refuses schema sys. */
MUST_CHECK const SchemaEntry *resolve_schema_of(const PlanContext *context, const Name *relation,
                                                Error *err);
/* Also finds those of schema sys. */
MUST_CHECK const Relation *resolve_relation(const PlanContext *context, const Name *name,
                                            Error *err);
/* For each name, the relation's column; all of them in order if there are no names. */
MUST_CHECK bool resolve_columns(const Relation *relation, const Names *names, Arena *arena,
                                const int **columns, int *count, Error *err);
/* The column that a 'timestamp' property names, which must be able to hold an event time. */
MUST_CHECK bool resolve_time_column(const Column *columns, int column_count, const char *name,
                                    int *column, Error *err);

/* A SELECT for a client. */
MUST_CHECK const Plan *plan_select(const PlanContext *context, const Select *select, Error *err);
/* A persistent query if the plan is `continuous`; else a one-off write of the sink's full rows,
 * whose NOT NULL constraints the caller checks. INSERT VALUES has a PLAN_VALUES for its root. */
MUST_CHECK const Plan *plan_insert(const PlanContext *context, const Statement *insert,
                                   const Relation *sink, bool sink_discards, Error *err);
/* Fills in the new relation's kind, columns, key, `append_only` and `keeps_order`, and leaves the
 * rest alone. *time_column is the column to store as its 'timestamp' (the one that the statement
 * names, else the one that inherits the event time), or -1. */
MUST_CHECK const Plan *plan_create_as(const PlanContext *context, const Statement *create,
                                      bool sink_discards, Relation *relation, int *time_column,
                                      Error *err);

typedef List(const ScanPlan *) Scans;
/* Every scan of a relation, leftmost first. */
Scans plan_scans(const Plan *plan, Arena *arena);

typedef List(const char *) Lines;
Lines plan_explain(const Plan *plan, Arena *arena);
