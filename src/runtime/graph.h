/* Keeps a query's GraphReport: from the meter of its dataflow, and from the two queues outside
 * that, which are what its sources hold and what waits for a commit. The report's totals are
 * renewed when the query commits, and all of it once a second. */
#pragma once

#include "exec/meter.h"
#include "runtime/graph_report.h"
#include "runtime/query.h"

/* A queue's length, and its integral over time: the time that all rows have spent in it. */
typedef struct Level {
    int64_t length, since_us;
    double row_ns;
} Level;

typedef struct EdgeTotals {
    int64_t sent, acknowledged, dropped;
    double queue_ns, round_trip_ns; /* Summed over rows. */
    double length_ns; /* The queue's, over time. A processor's `queue_ns` lacks rows that still
                         wait. */
} EdgeTotals;

typedef enum EdgeKind {
    EDGE_FROM_SOURCE,
    EDGE_INNER,
    EDGE_TO_SINK,
} EdgeKind;

typedef struct Edge {
    EdgeKind kind;
    size_t from, to;
    const Gauge *gauge; /* Its consumer's. */
    int side;
    EdgeTotals at_tick;
    int64_t queued_at_tick;

    Level waiting;      /* To be read from a source, processed, or committed for a sink. */
    Level under_way;    /* To a sink: being committed and delivered. */
    Level sink_at_work; /* 1 while there are any. */
    const Input *input; /* From a source. */
    bool is_committed;  /* To a sink that is a topic. */
    int64_t rows_seen;  /* Of the gauge's, as of the last step. */
    int64_t first_position, first_rows; /* Of a source, after its first rows. */
} Edge;

typedef struct Graph {
    Meter *meter;
    bool has_stepped;
    Arena arena;
    List(Edge) edges;           /* In the report's order. */
    List(const Gauge *) gauges; /* For each node; NULL for a source or sink. */
    double *busy_ns_at_tick;    /* For each node. */
    int64_t first_records_out;  /* The query's, before the first step. */
    int lane_count;             /* The most of any step since the last tick. */
    int64_t tick_us, now_us;    /* The second is when the levels were last set. */
    uint64_t sampled_progress;  /* The query's, when the state was last read. */
    GraphReport report;         /* Under the runtime's status lock. */
} Graph;

/* graph_build.c */

/* For a query that has just got its job, which must go before the graph does. */
void query_build_graph(Query *query, const QueryEntry *entry);
void query_drop_graph(Query *query);

/* graph_measure.c. These do nothing to a query without a graph. */

void graph_note_step(Query *query);
/* Its output so far is being committed; and then, has been delivered. */
void graph_note_commit(Query *query);
void graph_note_delivery(Query *query);
void graph_tick(Query *query);
