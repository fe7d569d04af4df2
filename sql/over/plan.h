/* PLAN_OVER and PLAN_RANK. Each gives its input's columns, and then those that it adds. */
#pragma once

#include "functions/aggregate.h"
#include "sql/expr.h"
#include "sql/plan_common.h"

/* When rows are given. All but the first are append-only, and need input that is. */
typedef enum Pace {
    PACE_CHANGES,
    PACE_AT_END,
    PACE_ON_WINDOW,  /* A whole partition, when the watermark passes the window that it lies in. */
    PACE_ON_TIME,    /* Each row, when the watermark passes its first sort key. */
    PACE_ON_ARRIVAL, /* Each row at once. */
} Pace;

/* The watermark has passed a row once it is above column * unit_us + lag_us. */
typedef struct RowClock {
    int column;
    int64_t unit_us, lag_us;
} RowClock;

/* Rows are partitioned by their first columns, and sorted by the keys and then by their bytes. */
typedef struct Ordering {
    int partition_count;
    const SortKey *keys;
    int key_count;
    bool by_arrival; /* The only key is the processing time. */
    Pace pace;
    RowClock clock; /* For PACE_ON_WINDOW, PACE_ON_TIME and PACE_ON_ARRIVAL. */
    int64_t ttl_us; /* A partition that gets no row for this long is forgotten. 0: never. */
} Ordering;

/* Checkpoints are named after the numbers of this file's constants: add to the ends. */
typedef enum OverKind {
    OVER_ROW_NUMBER,
    OVER_RANK,
    OVER_DENSE_RANK,
    OVER_PERCENT_RANK,
    OVER_NTILE,
    OVER_LAG,
    OVER_LEAD,
    /* The rest have a frame. */
    OVER_CUME_DIST,
    OVER_FIRST_VALUE,
    OVER_LAST_VALUE,
    OVER_NTH_VALUE,
    OVER_AGGREGATE,
} OverKind;

typedef enum FrameUnit {
    FRAME_ROWS,
    FRAME_RANGE,
    FRAME_GROUPS,
} FrameUnit;

typedef enum BoundKind {
    BOUND_NONE, /* UNBOUNDED. */
    BOUND_PRECEDING,
    BOUND_CURRENT,
    BOUND_FOLLOWING,
} BoundKind;

typedef enum FrameSide {
    FRAME_START,
    FRAME_END,
} FrameSide;

typedef struct FrameBound {
    BoundKind kind;
    const Expr *offset; /* Without columns. */
} FrameBound;

/* What a call may read from each row. */
typedef enum Operand {
    /* By FrameSide: the sort key's value at a RANGE bound, unless that is a fixed distance away. */
    OPERAND_START,
    OPERAND_END,
    OPERAND_VALUE,
    OPERAND_NUMBER, /* Of buckets or rows, unless it is `number`. */
    OPERAND_EXTRA,  /* LAG's default, or a separator. */
    OPERAND_FILTER,
    OPERAND_COUNT,
} Operand;

typedef struct OverCall {
    OverKind kind;
    const AggregateFunction *aggregate;
    int columns[OPERAND_COUNT]; /* -1 for those that it lacks. */
    const Expr *number;         /* Without columns. */
    bool skips_nulls;
    FrameUnit unit;
    FrameBound bounds[2];
} OverCall;

/* Adds a column for each call. */
typedef struct OverPlan {
    Ordering ordering;
    const OverCall *calls;
    int call_count;
} OverPlan;

/* Gives the rows of each partition whose rank is above `offset`, by at most `limit`. */
typedef struct RankPlan {
    Ordering ordering;
    OverKind kind;              /* One of the first three. */
    const Expr *limit, *offset; /* BIGINT, without columns. Either may be absent or NULL. */
    bool gives_rank;            /* As one more column. */
    bool is_compact;            /* A partition's first rows are few, and are all that it needs. */
} RankPlan;

/* Fails unless the bound's offset may have this value. Thread: any. */
MUST_CHECK bool over_check_offset(const OverCall *call, FrameSide side, const Value *value,
                                  Error *err);

static inline bool over_has_frame(OverKind kind)
{
    return kind >= OVER_CUME_DIST;
}
