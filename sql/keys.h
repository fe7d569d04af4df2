/* The keys of records: what a relation's properties, its primary key and a query's PARTITION BY
 * make of them. Thread: any. */
#pragma once

#include "catalog/snapshot.h"
#include "types/record_key.h"

#define KEY_FORMAT_PROPERTY "key.format"
#define KEY_TYPE_PROPERTY "key.type"
#define KEY_COLUMNS_PROPERTY "key.columns"
#define KEY_ONLY_PROPERTY "value.columns.exclude"

extern const PropertySpec key_properties[];

typedef List(int) ColumnNumbers;

/* `partition` has the columns that PARTITION BY names, and may be NULL. Fails if these, the
 * properties and the primary key contradict each other. *out borrows from the relation. */
MUST_CHECK bool keys_resolve(const Relation *relation, const ColumnNumbers *partition, Arena *arena,
                             RecordKey *out, Error *err);
/* The columns that the key is written from, as 'key.columns' would name them. */
const char *keys_column_list(const Relation *relation, const RecordKey *key, Arena *arena);
/* The type of rowmeta(). */
MUST_CHECK bool keys_metadata_type(Type *out, Error *err);
