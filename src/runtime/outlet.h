/* Turns the rows of each of a plan's outputs into records, and puts them in its topic's outbox. */
#pragma once

#include "runtime/events.h"
#include "runtime/query.h"

typedef struct Outlet {
    const Plan *plan;
    Outbox *outbox; /* NULL if its store discards them. */
    RecordLayout layout;
    const RecordWriter *writer;
    EventWriter events;
} Outlet;

/* For the query's plan. `sink` is the relation that it writes, if it has no parts. */
MUST_CHECK bool outlets_create(Query *query, const Relation *sink, Error *err);
/* The ResultWriter of a query that writes topics; its context is the query. Thread: worker. */
bool outlets_encode(void *context, const Lane *lane, const Batch *batch, Buffer *out,
                    uint32_t *failed_row, Error *err);
/* After a step: keeps its output, and the watermarks that follow it, for the next checkpoint. */
void outlets_gather(Query *query);
