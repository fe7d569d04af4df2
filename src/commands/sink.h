/* Checks a client's rows against a relation, and packs them as its records. Thread: any. */
#pragma once

#include "catalog/snapshot.h"
#include "formats/writer.h"
#include "stores/store.h"

typedef struct Sink {
    const Relation *relation;
    RecordLayout layout;
    const RecordWriter *writer; /* NULL while the relation awaits its schemas. */
    /* The relation's, with `not_null` also on its key and its event time. */
    const Column *columns;
    int time_column; /* -1 if records are stamped with the time of writing. */
} Sink;

/* Borrows the relation. `planned` is the key that a PARTITION BY gave, or NULL. */
MUST_CHECK Sink *sink_create(const Relation *relation, const RecordKey *planned, Arena *arena,
                             Error *err);
MUST_CHECK bool sink_check_nulls(const Sink *sink, const Batch *batch, Error *err);
/* The timestamp of a client's record that has no event time. */
int64_t sink_stamp_for(const StoreClass *class);
/* A RowEncoder's `encode`, for batches of all the relation's columns. One with weights holds
 * rows to delete. */
MUST_CHECK bool sink_encode(const void *context, const Batch *batch, Buffer *out, Error *err);
