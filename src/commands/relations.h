/* What the stores behind relations allow. Thread: any. */
#pragma once

#include "sql/planner.h"
#include "stores/store.h"

/* As messages show it: "materialized view". */
const char *relation_noun(const Relation *relation);
/* Whether a statement may call it by this kind. */
bool relation_is(const Relation *relation, ObjectKind object);
MUST_CHECK bool relation_check_kind(const Relation *relation, ObjectKind object, Error *err);

/* By name and type. */
bool column_equals(const Column *left, const Column *right);
/* Refuses columns, for a key or an index, whose values have no order. */
MUST_CHECK bool relation_check_ordered(const Relation *relation, const int *columns, int count,
                                       Error *err);
/* Relations and indexes share their names. */
MUST_CHECK bool relation_check_name_free(const CatalogSnapshot *snapshot, const SchemaEntry *schema,
                                         const char *name, Error *err);

MUST_CHECK const StoreEntry *resolve_store(const CatalogSnapshot *snapshot, const char *name,
                                           Error *err);
const StoreClass *store_class_of(const StoreEntry *store);
bool store_is_remote(const StoreEntry *store);
/* Whether its keys or values are in a format that needs a schema. */
bool relation_has_schemas(const Relation *relation);
/* Refuses a store that cannot be written. */
MUST_CHECK const StoreClass *writable_class(const StoreEntry *store, Error *err);
/* The persistent query that writes to a table, unless it has been terminated; else NULL. */
const QueryEntry *table_feeder(const CatalogSnapshot *snapshot, const Relation *relation);
/* Refuses other writes to such a table, whose key they could break. */
MUST_CHECK bool table_check_unfed(const CatalogSnapshot *snapshot, const Relation *relation,
                                  Error *err);
/* The stream, changelog or table that the statement names, if it may write to it. A saved INSERT
 * that is `or_replace` takes the place of the table's feeder. */
MUST_CHECK const Relation *resolve_writable(const PlanContext *context, const Statement *write,
                                            Error *err);
/* Whether its store only counts what is written to it. */
bool relation_discards(const Relation *relation);
/* Plans an INSERT that starts a query, and finds its sink. */
MUST_CHECK const Plan *plan_write(const PlanContext *context, const Statement *insert,
                                  const Relation **sink, Error *err);

typedef List(const Relation *) Relations;
/* Each once, leftmost first. */
Relations scans_relations(const Scans *scans, Arena *arena);
MUST_CHECK bool scans_check_readable(const Scans *scans, Error *err);
/* Refuses a result that can delete, if the store cannot say so. */
MUST_CHECK bool plan_check_deletes(const Plan *plan, const Relation *sink, const StoreEntry *store,
                                   Error *err);
/* By a tombstone, or by an envelope that says so. `class` is of its store. */
bool relation_can_delete(const Relation *relation, const StoreClass *class);
