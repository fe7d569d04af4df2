/* What operators implement, and what they share. Hooks never block, and borrow their arguments.
 * State lives in tables that the dataflow saves, restores and rolls back, so no operator has code
 * for any of that: whatever must outlast a step belongs in a table. Only an operator that no
 * persistent query has may keep state elsewhere, and then undoes it in `settle`.
 *
 * Weights are +1 or -1, and a retraction has the very bytes of the row that it retracts. Changes
 * that came from different lanes or inputs are in no order, so within a step a retraction may
 * precede its insert, and a key may seem to have two rows; only the step's sum is sure to be a
 * valid set of rows. Thread: worker. */
#pragma once

#include "exec/dataflow.h"

#include <stdatomic.h>

typedef struct OperatorClass OperatorClass;

typedef struct Operator Operator;
typedef struct Meter Meter;

typedef struct Consumer {
    Operator *target;
    bool on_right;
} Consumer;

/* Lanes add to these with row_count_add(), and they are read between steps. */
typedef struct RowCounts {
    int64_t given;
    int64_t read;       /* By a scan of a topic. */
    int64_t dropped[2]; /* Of each input, as bad or late. */
    int64_t refused;    /* Of the root's, by the host. */
} RowCounts;

static inline void row_count_add(int64_t *count, int64_t rows)
{
    __atomic_fetch_add(count, rows, __ATOMIC_RELAXED);
}

/* Each kind of operator begins with this. */
struct Operator {
    const OperatorClass *class;
    const PlanNode *node;
    Dataflow *flow;
    Operator *inputs[2];      /* The second is the node's `right`. */
    List(Consumer) consumers; /* None at the root. */
    const StepInput *scanned; /* For a scan, during a step. */

    /* What its consumers may know of its output. The first holds from `begin` on, and the rest once
     * its own stages have run: so a consumer may use them from `absorb` on. A row is late if it is
     * behind the watermark as it was before the step. */
    int64_t watermark_before_us, watermark_us;
    bool caught_up; /* Every source beneath it has been read to its present end. */
    bool ended;     /* No rows follow this step's. Its watermark is then INT64_MAX. */

    uint64_t last_input_step;  /* The step in which all of its inputs had ended, or 0. */
    StateTable *watermarks;    /* Holds its own, if its class chooses it. */
    RowCounts rows, kept_rows; /* The second is as of before the latest step: see meter.h. */
    StateTableList tables;
    size_t held_size; /* Bytes of state that it holds outside tables. */
    size_t index;     /* Among the dataflow's operators. */
};

/* What an operator that works outside steps, as a pool of processes does, measures of its own
 * input. Totals only grow, from its `init` on: rates and averages are made of their differences. */
typedef struct OperatorLoad {
    int64_t sent;         /* Rows that it has been given. */
    int64_t acknowledged; /* Those that it has finished, */
    int64_t dropped;      /* and those that it has given up. */
    int64_t queue_length; /* Those that wait for an instance now. */
    /* Summed over the finished rows: the wait for an instance, the time from then until the answer,
     * and the instance's work. A batch's rows each count its round trip, but share its work. */
    int64_t queue_us, round_trip_us, processing_us;
    int instances, needed_instances;
} OperatorLoad;

/* Any hook may be NULL. Each of `absorb` and `release` is a stage. */
struct OperatorClass {
    size_t size; /* Of the operator's struct, which starts zeroed. */
    bool (*init)(Operator *self, Error *err);
    void (*deinit)(Operator *self);
    /* Makes the room that each lane needs in this step. */
    void (*begin)(Operator *self, Arena *step_arena);
    /* Takes rows, on the lane that made them. */
    bool (*push)(Operator *self, Lane *lane, const Batch *batch, Error *err);
    bool (*push_right)(Operator *self, Lane *lane, const Batch *batch, Error *err);
    /* Applies all of the step's rows to the lane's key groups. */
    bool (*absorb)(Operator *self, Lane *lane, Error *err);
    /* Alone, puts in order the rows that the lanes then `release`, each its share. */
    void (*arrange)(Operator *self, Arena *step_arena);
    bool (*release)(Operator *self, Lane *lane, Error *err);
    /* Keeps or undoes what the step did to state outside tables. Even a snapshot's step may be
     * undone and taken again, as when a look-up misses. */
    void (*settle)(Operator *self, bool keep);
    /* For an operator that holds rows back: a watermark that none of its later rows will be behind.
     * Called before `absorb`. Without this hook it passes on the lower of its inputs'. */
    int64_t (*watermark)(const Operator *self);
    /* For an operator that works outside steps; the dataflow measures all others. Called between
     * steps. */
    OperatorLoad (*load)(const Operator *self);
};

extern const OperatorClass values_class, series_class, system_scan_class, view_scan_class,
    filter_class, project_class, union_class, repeat_class, output_class, refuse_class,
    upsert_class, mirror_class, sort_class, net_class, append_class, working_class, recursion_class,
    link_class;

/* Each family picks the operator that suits a node. */
const OperatorClass *aggregate_class_for(const PlanNode *node);
const OperatorClass *join_class_for(const PlanNode *node);
const OperatorClass *over_class_for(const PlanNode *node); /* PLAN_RANK too. */
const OperatorClass *time_class_for(const PlanNode *node); /* PLAN_SESSION and PLAN_EXPIRE. */
const OperatorClass *match_class_for(const PlanNode *node);

/* A plan without parts has one such table at most, and whatever else changes, what it holds is
 * still to be given. */
#define HELD_CHANGES_IDENTITY "held"

typedef struct Stage {
    Operator *owner;
    bool releases;
} Stage;

typedef List(Operator *) Operators;

struct Dataflow {
    DataflowSetup setup;
    Arena arena;
    Operators operators; /* Each after its inputs. */
    Operators scans;     /* Of topics and views, by Step.inputs. */
    List(Stage) stages;
    StateTableList tables;
    Meter *meter; /* NULL if it is not measured. */

    Step step;
    uint64_t step_number;
    size_t informed; /* How many operators' output is known in this step. */
    atomic_llong view_rows_read, result_changes, wake_at_us;
    Rework rework; /* Lanes add to it with row_count_add(). */
    bool has_more, is_timed;
};

/* A table whose name in checkpoints is the node's identity and this role. */
StateTable *operator_add_table(Operator *self, const char *role, bool ordered);
size_t operator_state_size(const Operator *self);
MUST_CHECK bool operator_emit(Operator *self, Lane *lane, const Batch *batch, Error *err);
MUST_CHECK bool operator_reject(Operator *self, Lane *lane, const Batch *batch, uint32_t row,
                                Rejection reason, Error *err);
/* From `absorb` on: whether this is the step that brings its last rows. */
static inline bool operator_input_ends(const Operator *self)
{
    return self->last_input_step == self->flow->step_number;
}
/* Asks for a step once the wall clock reaches this time, even if no rows come. The request lasts
 * until the next step, so an operator with timers makes it in each. */
void operator_wake_at(Operator *self, int64_t wall_us);
/* From `arrange`, for a class with a `watermark` hook that learns only in `absorb` what it holds
 * back. */
void operator_raise_watermark(Operator *self, int64_t watermark_us, Arena *step_arena);
Evaluation operator_evaluation(const Operator *self, Arena *arena);

/* Evaluates expressions over a batch, putting each row that fails to the host. *skipped marks the
 * rows that it dropped, and is NULL if there is none. */
MUST_CHECK bool operator_evaluate(Operator *self, Lane *lane, const Expr *const *exprs,
                                  int expr_count, const Batch *batch, Vector *out,
                                  uint8_t **skipped, Error *err);
/* The same for a condition. *dropped marks the rows for which it is not true, and is never NULL. */
MUST_CHECK bool operator_test(Operator *self, Lane *lane, const Expr *condition, const Batch *batch,
                              uint8_t **dropped, Error *err);

/* For an expression without columns. Gives NULL if there is none. */
MUST_CHECK bool operator_constant(Operator *self, const Expr *expr, Value *out, Error *err);

typedef struct Limits {
    int64_t limit; /* NO_LIMIT if there is none. */
    int64_t offset;
} Limits;

#define NO_LIMIT INT64_MAX

/* Evaluates LIMIT and OFFSET. Either may be NULL. */
MUST_CHECK bool operator_limits(Operator *self, const Expr *limit, const Expr *offset, Limits *out,
                                Error *err);

/* Takes out of the batch, as late, the rows whose time is not above `closed_us`. */
MUST_CHECK bool operator_drop_late(Operator *self, Lane *lane, Batch *batch, int time_column,
                                   int64_t closed_us, Error *err);

/* A lane's part of `total` things, such as key groups. */
static inline Share lane_share(const Dataflow *flow, int lane, size_t total)
{
    return share_of(total, lane, flow->step.lane_count);
}
