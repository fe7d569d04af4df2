/* A persistent query's graph with its statistics, as docs/metrics.md defines them. A figure that
 * cannot be known is NAN. */
#pragma once

#include "runtime/runtime.h"

typedef struct NodeReport {
    const char *kind;
    const char *label, *detail; /* NULL for a source or sink. */
    int64_t relation_id;        /* Or 0. */
    int64_t records_in, records_out, state_bytes;
    int instances, needed_instances;
    double busy_share;
    bool is_bottleneck;
} NodeReport;

typedef struct EdgeReport {
    size_t from, to; /* Places among the nodes. */
    double produce_rate, process_rate;
    int64_t queue_length;
    double average_queue_length, queue_ms, round_trip_ms, processing_ms;
    int64_t sent, acknowledged, dropped;
} EdgeReport;

typedef struct GraphReport {
    List(NodeReport) nodes; /* Each after those that feed it. */
    List(EdgeReport) edges;
} GraphReport;

/* Copied into the arena. Empty for a query that has no plan. Never waits for a step. Thread: any.
 */
GraphReport runtime_query_graph(Runtime *runtime, const QueryEntry *query, Arena *arena);
