/* PLAN_SESSION and PLAN_EXPIRE. */
#pragma once

#include "sql/plan_common.h"

/* The input begins with the partition's columns, and then the time (TIMESTAMP). Adds the start and
 * the end of each row's session. */
typedef struct SessionPlan {
    int partition_count;
    int64_t gap_us;
    Emit emit;
    /* Nothing reads the ends, so all are given as 0, and a session can grow without its earlier
     * rows changing. */
    bool omits_ends;
} SessionPlan;

typedef enum ExpireKind {
    /* Gives a row while the wall clock is within its bounds, which are the input's first columns.
     * A row with a NULL bound is never given. */
    EXPIRE_BY_BOUNDS,
    EXPIRE_AFTER_ARRIVAL, /* Gives a row for `period_us`. */
    /* Adds the time of each row's arrival (TIMESTAMP), and makes the clock its watermark. Unless
     * `period_us` is 0, it asks for a step at each multiple of that. */
    EXPIRE_STAMP_ARRIVAL,
    /* For the input of a PLAN_REPEAT that makes a row's windows. It begins with their number and
     * the end of the last, and the ends are `period_us` apart. Leaves the closed ones out of the
     * number, but never the last: so the aggregate above finds a row late once, if all are closed.
     */
    EXPIRE_CLOSED_WINDOWS,
} ExpireKind;

/* The row enters, or leaves, once the clock reaches its column plus the offset. */
typedef struct ExpireBound {
    bool enters;
    int64_t offset_us;
} ExpireBound;

typedef struct ExpirePlan {
    ExpireKind kind;
    int64_t period_us;
    const ExpireBound *bounds;
    int bound_count;
} ExpirePlan;
