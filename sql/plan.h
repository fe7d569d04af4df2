/* Plans: immutable graphs of relational operators, shared by snapshots and continuous queries. A
 * node may be the input of several others, and then runs once.
 * A plan lives in an arena, and borrows from the catalog snapshot that it was made from. */
#pragma once

#include "catalog/snapshot.h"
#include "sql/expr.h"
#include "sql/grouping/plan.h"
#include "sql/source_options.h"
#include "types/record_key.h"

typedef enum PlanKind {
    /* Sources, which have no input. */
    PLAN_VALUES,
    PLAN_SERIES,
    PLAN_SCAN_TOPIC,
    PLAN_SCAN_VIEW,
    PLAN_SCAN_SYSTEM,
    PLAN_SCAN_REMOTE, /* Gives no rows: the JOIN_LOOKUP above it fetches those that it needs. */
    PLAN_WORKING,     /* The last round's rows of a PLAN_RECURSION above it. */
    /* Row for row. */
    PLAN_FILTER,
    PLAN_PROJECT,
    /* Without state. */
    PLAN_UNION,  /* ALL, of `input` and `right`, whose columns have the same types. */
    PLAN_REPEAT, /* Gives each row as often as its first column (BIGINT) says, adding 0, 1, ... */
    PLAN_OUTPUT, /* Hands its input's rows to one of the plan's `parts`, and gives none. */
    PLAN_REFUSE, /* Makes each row a bad record, for the cause in its last column, and gives none.
                  */
    /* With state. */
    PLAN_UPSERT,
    PLAN_AGGREGATE,
    PLAN_SORT,
    PLAN_JOIN,
    PLAN_RANK,
    PLAN_OVER,
    PLAN_SESSION,
    PLAN_EXPIRE,
    PLAN_MATCH,
    PLAN_PROCESS,
    PLAN_LINK,
    PLAN_NET,
    PLAN_APPEND,
    PLAN_RECURSION, /* `input` is the seed, and `right` the term that reads the PLAN_WORKING. */
} PlanKind;

/* What a scan of a topic offers besides the relation's columns. */
enum {
    SCAN_RECORD_TIME = -1, /* TIMESTAMP, as is the next. */
    SCAN_EVENT_TIME = -2,
    SCAN_RECORD_KEY = -3,      /* Of the key's type, if it has one. */
    SCAN_RECORD_METADATA = -4, /* A STRUCT of the fields below. */
    SCAN_RECORD_HEADERS = -5,  /* A MAP<VARCHAR, VARBINARY>. */
    SCAN_EVENT_ID = -6,
    SCAN_EVENT_TYPE = -7,
    SCAN_INGEST_TIME = -8,
    SCAN_CHANGE_CHAIN = -9,
    SCAN_TRACE_BASIS = -10, /* VARBINARY: what a traced query compares its rows with. */
};

enum {
    METADATA_TOPIC,
    METADATA_PARTITION,
    METADATA_OFFSET,
    METADATA_TIMESTAMP_TYPE,
    METADATA_FIELD_COUNT,
};

/* Expressions have no columns, and the types of the index's. The range may hold rows that the query
 * does not want, so the filter above it stays. */
typedef struct IndexRange {
    int64_t index_id;
    const Expr *const *equal; /* For the index's first columns. */
    int equal_count;
    const Expr *lowest, *highest; /* Inclusive, for the next column. Either may be NULL. */
} IndexRange;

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
    const struct IndexRange *range; /* Or only the rows in a range of an index. May be NULL. */
    RecordKey key;                  /* Of a topic's records. */
} ScanPlan;

/* Over append-only input. With keys it waits for the end; without, it is LIMIT alone. */
typedef struct SortPlan {
    const SortKey *keys;
    int key_count;
    const Expr *limit, *offset; /* BIGINT, without columns. Either may be absent. */
} SortPlan;

typedef struct RecursionPlan {
    int number;    /* Pairs a PLAN_RECURSION with its PLAN_WORKING. */
    bool distinct; /* UNION without ALL. */
} RecursionPlan;

typedef enum JoinKind {
    JOIN_INNER,
    JOIN_LEFT,
    JOIN_FULL,
    /* These give each left row at most once, and none of the right's columns. */
    JOIN_SEMI,
    JOIN_ANTI,
    JOIN_MARK, /* Every left row, with a BOOLEAN that says whether it has a match. */
} JoinKind;

typedef enum JoinTiming {
    JOIN_ORDINARY, /* SQL's, kept up to date. The next two are append-only, as is their left side.
                    */
    /* INNER, LEFT or FULL. Rows match only if left time + lower <= right time <= left time + upper.
     * The watermark frees state, and releases the rows that found no match. */
    JOIN_INTERVAL,
    /* INNER or LEFT. The right side is a changelog's upserts and tombstones, with no PLAN_UPSERT,
     * and the join's key is its key. A left row meets the version that held at its time, or with a
     * right time of -1 the current one. */
    JOIN_TEMPORAL,
    /* INNER or LEFT, and append-only too. The right side is a PLAN_SCAN_REMOTE, perhaps filtered
     * and projected, and its keys are columns of that. A left row meets the rows that it has now.
     */
    JOIN_LOOKUP,
} JoinTiming;

/* Rows match if their first `key_count` columns, which have the same physical types on both sides,
 * are equal, and the condition holds. "A pair" is the left's columns and then the right's, or for
 * JOIN_MARK, as an output, the left's and then the mark. */
typedef struct JoinPlan {
    JoinKind kind;
    JoinTiming timing;
    int key_count;
    const bool *nulls_match; /* For each key; NULL if none does. */
    const Expr *condition;   /* Over a pair. May be NULL. */
    const int *columns;      /* For each output, the pair's column. */
    /* JOIN_ORDINARY. With EMIT_AT_END, both sides are append-only and bounded, and so is the
     * result: what depends on a match being absent waits for the end. */
    Emit emit;
    int time_columns[2]; /* TIMESTAMP. */
    int64_t lower_us, upper_us;
    /* For an ordinary inner join of append-only sides: how long, by the wall clock, each side's
     * rows are kept. 0: for ever. Any other join gets a PLAN_EXPIRE below it instead. */
    int64_t ttl_us[2];
} JoinPlan;

/* Lets passes treat REPEAT, RANK, OVER, SESSION, EXPIRE, MATCH and LINK alike. Such a node looks
 * only at its input's first `own_count` columns, and numbers no other. */
typedef struct PlanShape {
    int own_count;
    /* It gives all of its input's columns, and then those that it adds. So the input's other
     * columns just ride along, and can be pruned. */
    bool passes_input;
    /* A filter on just this many of the first columns may go below it. */
    int partition_count;
    uint64_t meaning; /* Of all that it does, given its input's columns. The same in every run. */
    const char *summary; /* For EXPLAIN: what it does... */
    const char *bound;   /* ...and what bounds its state, if it has any. */
} PlanShape;

typedef struct PlanNode {
    PlanKind kind;
    const struct PlanNode *input, *right;
    const Column *columns;
    int column_count;

    bool append_only;
    bool keyed; /* No two rows share the key columns' values. */
    const int *key_columns;
    int key_count;
    /* Names the node's state in checkpoints by what it means, not by where it stands. */
    const char *identity;
    PlanShape shape;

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
        JoinPlan join;
        RecursionPlan recursion;
        int part; /* Of a PLAN_OUTPUT. */
        const struct RankPlan *rank;
        const struct OverPlan *over;
        const struct SessionPlan *session;
        const struct ExpirePlan *expire;
        const struct MatchPlan *match;
        const struct ProcessPlan *process;
        const struct LinkPlan *link;
        /* PLAN_NET sums each step's changes by its input's key, or by the whole row if there is
         * none, and gives one row of weight +1 per net change: the input's columns, then `_op`
         * ("insert", "update" or "delete"). With `net_keeps_rows` it also holds the result: that of
         * a view, or that of a persistent reader of views, which may have to rebuild. */
        bool net_keeps_rows;
        /* PLAN_APPEND holds a view that `keeps_order`, and gives its input. */
    };
} PlanNode;

typedef struct ColumnOrigin {
    const Relation *relation; /* NULL unless the column is one of a relation's, as it is. */
    int column;
} ColumnOrigin;

/* Which row of a client's result an `update` replaces, or a `delete` removes. */
typedef struct ChangeKey {
    bool updates; /* The result begins with `_op`. */
    bool keyed;   /* With no key column it has one row at most. If false, whole rows are matched. */
    bool *is_part; /* For each column, `_op` too. NULL unless it updates. */
} ChangeKey;

typedef struct Plan {
    const PlanNode *root;
    /* What the client or the sink gets: the first columns of the root. For a client, a result that
     * can update begins with `_op`. */
    const Column *columns;
    int column_count;
    bool continuous;
    ChangeKey change_key;
    bool has_ttl;       /* 'state.ttl.millis' is set for the query. */
    bool reads_catalog; /* Or the session's settings. */
    bool is_volatile;   /* It calls a function that reads the clock or is random. */

    /* For a sink, the root's columns beyond those; -1 if absent. */
    int op_column;    /* `_op`. */
    int stamp_column; /* TIMESTAMP: the event time to stamp each record with. */
    /* The stamps follow the watermark, and are the sink's event time too, so it may carry it. */
    bool passes_watermark;
    bool traces; /* The root's last column is a SCAN_TRACE_BASIS, or NULL where there is none. */
    RecordKey sink_key; /* Of the records that it writes, also in a one-off INSERT. */

    const Type *parameter_types;
    int parameter_count;
    const ColumnOrigin *origins; /* For each of a client's columns. May be NULL. */

    /* An application or a pipeline has a part for each thing that it writes. A part's root is a
     * PLAN_OUTPUT, and the whole's is a union of those, which gives no rows. */
    const struct Plan *const *parts;
    int part_count;
    const Relation *sink; /* Of a part. */
} Plan;

/* A plan without parts is its own only output. */
static inline int plan_output_count(const Plan *plan)
{
    return MAX(plan->part_count, 1);
}

static inline const Plan *plan_output(const Plan *plan, int index)
{
    return plan->part_count == 0 ? plan : plan->parts[index];
}

static inline bool plan_node_is_input(const PlanNode *node)
{
    return node->kind == PLAN_SCAN_TOPIC || node->kind == PLAN_SCAN_VIEW;
}

/* A digest of where a scan starts, and whether it ends. Positions carry over only where it is
 * equal. */
static inline int64_t scan_reach(const ScanPlan *scan)
{
    const SourceOptions *options = &scan->options;
    return (int64_t)((uint64_t)options->start_at << 3 | options->start << 1 | options->bounded);
}

typedef List(const PlanNode *) PlanNodes;

/* Each node once, after its inputs, and those on the left first. Thread: any. */
PlanNodes plan_nodes(const Plan *plan, Arena *arena);

/* Whether the plan can go on from where the earlier one stands: it reads the same relations, and
 * each of its operators with state has its twin there. A view's rows count as state. Thread: any.
 */
bool plan_can_succeed(const Plan *plan, const Plan *earlier, Arena *arena);

/* Plans a stored query again from its text, against its sink as the snapshot has it. A sink on a
 * store that `discards` gets weighted rows, with no PLAN_NET unless it reads a view. Thread: any.
 */
MUST_CHECK const Plan *plan_stored_query(const CatalogSnapshot *snapshot, const QueryEntry *query,
                                         bool sink_discards, Arena *arena, Error *err);
