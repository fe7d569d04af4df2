/* The WITH lists of relations and queries: which properties they take. Thread: any. */
#pragma once

#include "commands/task.h"

#define UPSERT_MODE_PROPERTY "enable.upsert.mode"
#define PROPERTY_TABLES(...) ((const PropertySpec *const[]){__VA_ARGS__, NULL})

extern const PropertySpec no_properties[];
extern const PropertySpec record_properties[]; /* Of streams and changelogs. */
extern const PropertySpec view_properties[];
extern const PropertySpec query_name_properties[]; /* Wherever a query is created. */
extern const PropertySpec table_properties[];
extern const PropertySpec foreign_properties[]; /* Ignored: they mean nothing here. */

/* Checks `given`, and adds each property to one of the lists, which live in the arena. An ignored
 * one has the reason for its value. */
MUST_CHECK bool with_sort(const Properties *given, const PropertySpec *const *tables, Arena *arena,
                          Properties *kept, Properties *ignored, Error *err);
/* The same for all but stores. It refuses secrets. Properties that other systems have, and that
 * would change the result, are "not supported". */
MUST_CHECK bool with_accept(const Properties *given, const PropertySpec *const *tables,
                            Arena *arena, Properties *kept, Properties *ignored, Error *err);
/* Refuses any, for a write that starts no query. */
MUST_CHECK bool with_check_one_off(const Properties *given, Error *err);
void with_report_ignored(Task *task, const Properties *ignored);
/* Whether both lists give the property one value, or neither gives it any. */
bool with_agree(const Properties *left, const Properties *right, const char *name);

/* What a relation in this store, or a query into this sink, may say about writing. Accept NULL. */
const PropertySpec *writing_properties_of(const StoreEntry *store);
const PropertySpec *writing_properties_into(const Relation *sink);
/* None, unless the sink's records have headers. */
const PropertySpec *tracing_properties_into(const Relation *sink);
