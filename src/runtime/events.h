/* A record as an event: its id, and its chain of changes. Both travel in record headers.
 *
 * A record without an id of its own has one that is made from its place. The chain is a JSON array
 * of {query, step, field, change, value, at}. Thread: worker. */
#pragma once

#include "formats/layout.h"
#include "sql/plan.h"

/* The batch's origin is a RecordOrigin. */
Vector events_ids(const Batch *batch, Arena *arena);
Vector events_chains(const Batch *batch, Arena *arena);
/* SCAN_TRACE_BASIS, from a batch of all the relation's columns. */
Vector events_trace_bases(const Batch *batch, Arena *arena);

/* What one output of a query puts in its records' headers. */
typedef struct EventWriter {
    const char *query_name;
    bool keeps_ids, traces;
    bool is_local; /* Then only this server reads the records, so ids take a shorter form. */
} EventWriter;

EventWriter event_writer_for(const Plan *plan, const Relation *sink, const RecordLayout *layout,
                             bool is_local, const char *query_name, Arena *arena);
/* For each of a plan's rows, the packed headers of its record. NULL if none has any. */
const Slice *event_writer_headers(const EventWriter *writer, const RecordLayout *layout,
                                  const Batch *batch, int64_t now_us, Arena *arena);
