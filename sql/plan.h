/* Plans: immutable trees of relational operators, shared by snapshots and continuous queries.
 * A plan lives in an arena, and borrows from the catalog snapshot that it was made from. */
#pragma once

#include "catalog/snapshot.h"
#include "functions/aggregate.h"
#include "sql/expr.h"
#include "sql/source_options.h"

typedef enum PlanKind {
    /* Sources, which have no input. */
    PLAN_VALUES,
    PLAN_SERIES,
    PLAN_SCAN_TOPIC,
    PLAN_SCAN_VIEW,
    PLAN_SCAN_SYSTEM,
    /* Row for row. Only these and the sources evaluate expressions. */
    PLAN_FILTER,
    PLAN_PROJECT,
    /* With state. */
    PLAN_UPSERT,
    PLAN_AGGREGATE,
    PLAN_SORT,
    PLAN_NET,
    PLAN_APPEND,
} PlanKind;

/* When an operator with state gives its rows. */
typedef enum Emit {
    EMIT_CHANGES,   /* After each step: retracts old rows and inserts new ones. */
    EMIT_ON_WINDOW, /* Once, when the watermark reaches the window's end. */
    EMIT_AT_END,    /* Once, when the input ends. So no snapshot ever sees a retraction. */
} Emit;

/* What a scan of a topic offers besides the relation's columns. Both are TIMESTAMP. */
enum {
    SCAN_RECORD_TIME = -1,
    SCAN_EVENT_TIME = -2,
};

/* A changelog's scan gives upserts (+1) and tombstones (-1), for a PLAN_UPSERT right above it. */
typedef struct ScanPlan {
    const Relation *relation;
    const int *columns; /* For each output, the relation's column. */
    SourceOptions options;
    int time_column; /* Of the relation (BIGINT milliseconds or a timestamp), or SCAN_RECORD_TIME.
                      */
    /* For a snapshot of a keyed view: reads only the row with this key. One expression without
     * columns for each key column, of that column's physical type. NULL reads all. */
    const Expr *const *lookup;
} ScanPlan;

typedef struct AggregateCall {
    const AggregateFunction *function;
    int column; /* -1 for count(*). FILTER is a CASE in the projection below. */
    bool distinct;
} AggregateCall;

/* Groups by the input's first `key_count` columns, and gives those, then the calls' results.
 * Without keys it has one row even over no input. DISTINCT is one without calls. */
typedef struct AggregatePlan {
    int key_count;
    const AggregateCall *calls;
    int call_count;
    Emit emit;
    int window_end; /* EMIT_ON_WINDOW: the key that holds the window's end. */
} AggregatePlan;

typedef struct SortKey {
    int column;
    bool descending, nulls_first;
} SortKey;

/* Over append-only input. With keys it waits for the end; without, it is LIMIT alone. */
typedef struct SortPlan {
    const SortKey *keys;
    int key_count;
    const Expr *limit, *offset; /* BIGINT, without columns. Either may be absent. */
} SortPlan;

typedef struct PlanNode {
    PlanKind kind;
    const struct PlanNode *input;
    const Column *columns;
    int column_count;

    bool append_only;
    bool keyed; /* No two rows share the key columns' values. */
    const int *key_columns;
    int key_count;
    /* Names the node's state in checkpoints by what it means, not by where it stands. */
    const char *identity;

    union {
        struct {
            const Expr *const *cells; /* Row after row. */
            int row_count;
        } values;
        struct {
            const Expr *start, *stop, *step; /* Integers, without columns. */
        } series;
        ScanPlan scan;
        const Expr *predicate;
        const Expr *const *projections;
        /* PLAN_UPSERT turns upserts by its key into retractions and inserts. */
        Emit upsert_emit;
        AggregatePlan aggregate;
        SortPlan sort;
        /* PLAN_NET sums each step's changes by its input's key, or by the whole row if there is
         * none, and gives one row of weight +1 per net change: the input's columns, then `_op`
         * ("insert", "update" or "delete"). With `net_keeps_rows` it also holds the result: that of
         * a view, or that of a persistent reader of views, which may have to rebuild. */
        bool net_keeps_rows;
        /* PLAN_APPEND holds a view that `keeps_order`, and gives its input. */
    };
} PlanNode;

typedef struct Plan {
    const PlanNode *root;
    /* What the client or the sink gets: the first columns of the root. For a client, a result that
     * can update begins with `_op`. */
    const Column *columns;
    int column_count;
    bool continuous;

    /* For a sink, the root's columns beyond those; -1 if absent. */
    int op_column;    /* `_op`. */
    int stamp_column; /* TIMESTAMP: the event time to stamp each record with. */
    /* The stamps follow the watermark, and are the sink's event time too, so it may carry it. */
    bool passes_watermark;

    const Type *parameter_types;
    int parameter_count;
} Plan;

/* Plans a stored query again from its text, against its sink as the snapshot has it. A sink on a
 * store that `discards` gets weighted rows, with no PLAN_NET. Thread: any. */
MUST_CHECK const Plan *plan_stored_query(const CatalogSnapshot *snapshot, const QueryEntry *query,
                                         bool sink_discards, Arena *arena, Error *err);
