/* What the stores behind relations allow. Thread: any. */
#pragma once

#include "sql/planner.h"
#include "stores/store.h"

/* As messages show it: "materialized view". */
const char *relation_noun(const Relation *relation);
/* Whether a statement may call it by this kind. */
bool relation_is(const Relation *relation, ObjectKind object);
MUST_CHECK bool relation_check_kind(const Relation *relation, ObjectKind object, Error *err);

MUST_CHECK const StoreEntry *resolve_store(const CatalogSnapshot *snapshot, const char *name,
                                           Error *err);
/* Refuses a store that cannot be written. */
MUST_CHECK const StoreClass *writable_class(const StoreEntry *store, Error *err);
/* A stream or changelog that INSERT and COPY may write to. */
MUST_CHECK const Relation *resolve_writable(const PlanContext *context, const Name *name,
                                            Error *err);
/* Plans an INSERT, and finds its sink. */
MUST_CHECK const Plan *plan_write(const PlanContext *context, const Statement *insert,
                                  const Relation **sink, Error *err);

MUST_CHECK bool scans_check_readable(const Scans *scans, Error *err);
/* Refuses a result that can delete, if the store cannot say so. */
MUST_CHECK bool plan_check_deletes(const Plan *plan, const StoreEntry *store, Error *err);
